import { spawn } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { type LocalCluster, localCluster, Run } from './support/local-cluster.ts';

/** The path of Nomad's own program, which is used as a client only. */
const program = process.env.NOMAD ?? '';

const blog = (release: string) => `job "blog" {
  group "site" {
    count = 2
    update {
      max_parallel     = 2
      min_healthy_time = "200ms"
    }
    migrate {
      min_healthy_time = "200ms"
    }
    network {
      port "http" {}
    }
    service {
      name     = "blog"
      provider = "nomad"
      port     = "http"
    }
    task "serve" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", "echo $RELEASE > local/page; trap 'echo reloaded' HUP; echo serving; while :; do sleep 600 & wait; done"]
      }
      env {
        RELEASE = "${release}"
      }
      kill_signal = "SIGTERM"
    }
  }
}`;

/** Runs one line. A wrong answer fails the test at its end, so that one run shows them all. */
function stockCli(cluster: LocalCluster) {
  const env = {
    NOMAD_ADDR: cluster.url,
    NOMAD_TOKEN: cluster.serverFile('admin.token'),
    NOMAD_CACERT: path.join(cluster.dataDir('server'), 'ca.pem'),
    CHECKPOINT_DISABLE: '1',
  };
  return async (line: string, expected: RegExp, code = 0) => {
    const child = spawn(program, line.split(' '), { cwd: cluster.folder, env, timeout: 40_000 });
    child.stdin.end();
    const run = await new Run(child).done;
    const wanted = { line, code, output: expect.stringMatching(expected) };
    expect.soft({ line, code: run.code, output: run.output }).toEqual(wanted);
    return run.output;
  };
}

async function running(cluster: LocalCluster) {
  const all = await cluster.api.get<any[]>('/job/blog/allocations');
  return all.filter((each) => each.ClientStatus === 'running' && each.DesiredStatus === 'run');
}

const rolledOut = /Deployment completed successfully/;

test.skipIf(!program)("the stock Nomad CLI does an ordinary day's work", { timeout: 180_000 }, async () => {
  const cluster = await localCluster(['pi-1', 'pi-2']);
  const nomad = stockCli(cluster);
  const [spring, summer] = ['spring', 'summer'].map((release) => cluster.write(`${release}.hcl`, blog(release)));
  const node = (await cluster.node('pi-1')).ID.slice(0, 8);

  await nomad('server members', /alive\s+true/);
  await nomad('node status', /pi-2.*ready/);
  await nomad(`job validate ${spring}`, /validation successful/);
  await nomad(`job run ${spring}`, rolledOut);
  const host = await nomad(`node status ${node}`, /Uptime.*Allocated Resources.*Host Resource Utilization/s);
  expect.soft(host).not.toMatch(/error|couldn't/i);
  await nomad('job status', /blog\s+service/);
  await nomad('job status blog', /Latest Deployment.*running/s);
  await nomad('job inspect blog', /"RELEASE": "spring"/);
  const alloc = (await running(cluster))[0].ID.slice(0, 8);
  await nomad(`alloc status ${alloc}`, /"serve" is "running".*\d+\/100 MHz\s+[\d.]+ [KM]iB\/300 MiB.*Started/s);
  await nomad(`alloc logs ${alloc}`, /^serving\n$/);
  await nomad(`alloc exec -i=false -t=false ${alloc} cat local/page`, /^spring\n$/);
  await nomad(`alloc restart ${alloc}`, /^$/);
  await nomad('service info blog', /127\.0\.0\.1:\d+/);
  await nomad(`job plan ${summer}`, /"spring" => "summer".*Job Modify Index/s, 1);
  await nomad(`job run ${summer}`, rolledOut);
  await nomad('job history blog', /Version\s+= 1.*Version\s+= 0/s);
  await nomad('job revert blog 0', rolledOut);
  await nomad('deployment list', /blog\s+2\s+successful/);
  await nomad('job scale blog 3', rolledOut);
  await nomad('var put -out=json nomad/jobs/blog motto=onward', /onward/);
  await nomad('var get -item=motto nomad/jobs/blog', /^onward/);
  await nomad(`node drain -enable -yes ${node}`, /Drain complete/);
  await expect.poll(async () => (await running(cluster)).map((each) => each.NodeName)).toEqual(Array(3).fill('pi-2'));
  await nomad(`node eligibility -enable ${node}`, /eligible/);
  await nomad('operator raft list-peers', /leader\s+true/);
  await nomad('operator autopilot set-config -server-stabilization-time=4s', /updated/);
  await nomad('operator autopilot get-config', /ServerStabilizationTime = 4s/);
  await nomad('job stop -purge -yes blog', /finished with status "complete"/);
  await expect.poll(() => cluster.processes()).toEqual([]);
});

test.skipIf(!program)('the stock Nomad CLI looks into, restarts and tidies a job', { timeout: 180_000 }, async () => {
  const cluster = await localCluster(['pi-1']);
  const nomad = stockCli(cluster);
  await nomad(`job run ${cluster.write('blog.hcl', blog('spring'))}`, rolledOut);
  const node = (await cluster.node('pi-1')).ID.slice(0, 8);
  const alloc = (await running(cluster))[0].ID.slice(0, 8);

  await nomad('job status -verbose -evals blog', /Evaluations.*job-register/s);
  await nomad('job allocs blog', new RegExp(`${alloc}.*running`));
  await nomad('job deployments blog', /successful/);
  await nomad('job eval blog', /finished with status "complete"/);
  await nomad('eval list', /job-register\s+blog/);
  await nomad('namespace list', /default/);
  await nomad('node pool list', /default/);
  await nomad('service list', /blog/);
  await nomad('agent-info', /leader = true/);
  await nomad('ui -show-url blog', /https:\/\/127\.0\.0\.1:\d+\/ui\/jobs\/blog/);
  await nomad(`node meta apply -node-id ${node} rack=top`, /^$/);
  await nomad(`node meta read -node-id ${node}`, /Dynamic Meta\s+rack = top/);
  await nomad(`node status -stats ${node}`, /CPU Stats.*cpu0.*Memory Stats.*Disk Stats.*Inodes Percent/s);
  await nomad(`alloc status -stats ${alloc}`, /Memory Stats\s+RSS.*CPU Stats\s+Percent/s);
  await nomad(`alloc checks ${alloc}`, /Status of 0 Nomad Service Checks/);
  await nomad(`alloc fs ${alloc} serve`, /drwxrwxrwx.*local\//);
  await nomad(`alloc fs -stat ${alloc} serve/local/page`, /-rw-.*7 B.*page/);
  await nomad(`alloc fs ${alloc} serve/local/page`, /^spring\n$/);
  await nomad(`alloc fs -tail -c 4 ${alloc} serve/local/page`, /^ing\n$/);
  await nomad(`alloc fs ${alloc} serve/secrets`, /secrets folder is closed/, 1);
  await nomad(`alloc exec -i=false -t=false ${alloc} ls nothing`, /nothing.*No such file/, 2);
  await nomad(`alloc exec -i=false -t=false ${alloc} nothing`, /"nothing" was not found/, 1);
  await nomad(`alloc signal -s SIGHUP ${alloc}`, /^$/);
  await nomad(`alloc logs -tail -n 1 ${alloc}`, /^reloaded\n$/);

  await nomad('job restart -yes -on-error=fail blog', /restarted successfully/);
  const restarts = async () => (await running(cluster)).map((each) => each.TaskStates.serve.Restarts);
  await expect.poll(restarts).toEqual([1, 1]);
  await nomad('job restart -yes -on-error=fail -reschedule blog', /restarted successfully/);
  await expect.poll(restarts).toEqual([0, 0]);
  await nomad(`alloc stop ${(await running(cluster))[0].ID}`, /finished with status "complete"/);

  const statuses = async () => (await cluster.api.get<any[]>('/allocations')).map((each) => each.ClientStatus).sort();
  await expect.poll(statuses).toEqual(['complete', 'complete', 'complete', 'running', 'running']);
  await nomad('system gc', /^$/);
  expect(await statuses()).toEqual(['running', 'running']);
  await nomad('job stop -yes blog', /finished with status "complete"/);
  await expect.poll(statuses).toEqual(['complete', 'complete']);
  await nomad('system gc', /^$/);
  await nomad('job status', /No running jobs/);
});
