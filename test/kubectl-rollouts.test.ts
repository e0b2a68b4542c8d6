import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { helloOf, join } from '../packages/control/src/gateway/testing/wire-agent.ts';
import { parseJoinToken } from '../packages/shared/src/join-token.ts';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

const examples = new URL('../examples/kubernetes/', import.meta.url);

/** Nodes that claim to have Docker. Their containers start and stop when told, and turn ready when the test allows. */
class PretendNodes {
  readonly containers = new Map<string, { job: string; name: string; isReady: boolean }>();
  /** How app-tier stood after each change. */
  readonly samples: { running: number; available: number }[] = [];
  readonly #refreshers: (() => void)[] = [];
  #isHolding = false;

  async add(cluster: LocalCluster, name: string) {
    const hello = helloOf(name);
    const facts = { ...hello.facts, total: { cpuMhz: 16_000, memoryMiB: 16_000 } };
    const [url, ca] = [cluster.url.replace('http', 'ws'), cluster.serverFile('ca.pem')];
    const secret = parseJoinToken(cluster.serverFile('agent.token')).secret;
    const agent = await join(url, secret, { ...hello, facts }, { ca });
    let set = agent.firstSet;
    const refresh = () => {
      const reports = [...set.stopping.map((id) => this.#stop(id)), ...set.assignments.map((each) => this.#obey(each))];
      agent.send({ type: 'reports', reports });
      agent.socket.ping();
    };
    this.#refreshers.push(refresh);
    agent.socket.on('message', (data) => {
      const frame = JSON.parse(String(data));
      if (frame.type === 'routes') agent.send({ type: 'routed', index: frame.index });
      if (frame.type !== 'desired') return;
      set = frame.set;
      refresh();
    });
  }

  holdReadiness(isHolding: boolean) {
    this.#isHolding = isHolding;
    for (const refresh of this.#refreshers) refresh();
  }

  /** The names of app-tier's containers, with how many run. */
  get census() {
    const counts: Record<string, number> = {};
    for (const { job, name } of this.containers.values())
      if (job === 'app-tier') counts[name] = (counts[name] ?? 0) + 1;
    return counts;
  }

  #obey({ id, intent, trial, job, group }) {
    if (intent === 'prepare') return { ...idle, id, phase: 'prepared' };
    const isReady = this.containers.get(id)?.isReady || !this.#isHolding;
    this.containers.set(id, { job: job.id, name: group.tasks[0].name, isReady });
    this.#sample();
    const tasks = group.tasks.map(({ name }) => ({
      name,
      state: 'running',
      hasFailed: false,
      restarts: 0,
      events: [],
    }));
    const verdict = isReady ? { trial, isHealthy: true } : undefined;
    return { ...idle, id, phase: 'running', isPassing: isReady, verdict, tasks };
  }

  #stop(id: string) {
    this.containers.delete(id);
    this.#sample();
    return { ...idle, id, phase: 'complete' };
  }

  #sample() {
    const running = [...this.containers.values()].filter(({ job }) => job === 'app-tier');
    this.samples.push({ running: running.length, available: running.filter(({ isReady }) => isReady).length });
  }
}

const idle = { digests: {}, isPassing: false, tasks: [], checks: [] };

/** Runs a command line that must succeed, and gives its output with single spaces. `script` is the editor's, for sed. */
function commandLine(cluster: LocalCluster) {
  return async (line: string, script?: string) => {
    const run = await cluster.spawn(line.split(' '), { env: { KUBE_EDITOR: `sed -i -e '${script}'` } }).done;
    expect(run.code, `${line}\n${run.output}`).toBe(0);
    return run.output.replace(/ +/g, ' ');
  };
}

test('a kubectl user rolls out, pauses, undoes and scales 10 replicas, within 13 running and 8 available', async () => {
  const cluster = await localCluster([]);
  const nodes = new PretendNodes();
  for (const name of ['a', 'b', 'c']) await nodes.add(cluster, name);
  const roost = commandLine(cluster);
  const status = 'rollout -n deployments status deployment app-tier';
  const [namespace, ...tiers] = readdirSync(examples).map((name) =>
    cluster.write(name, readFileSync(new URL(name, examples))),
  );

  expect(await roost(`create -f ${namespace}`)).toContain('namespace/deployments created');
  expect(await roost(`create -n deployments -f ${tiers.join(' -f ')}`)).toContain('deployment.apps/app-tier created');
  await roost(status);
  expect(await roost('get deployments. -n deployments')).toMatch(
    /^NAME READY UP-TO-DATE AVAILABLE AGE\napp-tier 5\/5 5 5 \d+s\ndata-tier 1\/1 1 1 \d+s\nsupport-tier 1\/1 1 1 \d+s\n$/,
  );
  expect(await roost('get -n deployments pods')).toMatch(
    /^NAME READY STATUS RESTARTS AGE\n(app-tier-\w{8} 1\/1 Running 0 \d+s\n){5}data-tier.*\nsupport-tier\S+ 2\/2 Running/,
  );

  const firstIds = [...nodes.containers].filter(([, { job }]) => job === 'app-tier').map(([id]) => id);
  expect(await roost('get -n deployments pods')).toContain(`\napp-tier-${firstIds[0].slice(0, 8)} `);

  const edited = await roost(
    'edit -n deployments deployment app-tier',
    's/replicas: 5/replicas: 10/; /resources:/,+2d',
  );
  expect(edited).toBe('deployment.apps/app-tier edited\n');
  await roost(status);
  expect(await roost('get -n deployments deployments app-tier')).toContain('app-tier 10/10 10 10');
  expect(firstIds.filter((id) => nodes.containers.has(id))).toEqual([]);

  nodes.samples.length = 0;
  nodes.holdReadiness(true);
  await roost('edit -n deployments deployments. app-tier', 's/name: server/name: api/');
  const watching = cluster.spawn(status.split(' '));
  await watching.says(
    'Waiting for deployment "app-tier" rollout to finish: 5 out of 10 new replicas have been updated...',
  );
  nodes.holdReadiness(false);
  expect(await watching.done).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/"app-tier" successfully rolled out\n$/),
  });

  nodes.holdReadiness(true);
  await roost('edit -n deployments deployments app-tier', 's/name: api/name: api-pause/');
  await expect.poll(() => nodes.census).toEqual({ api: 8, 'api-pause': 5 });
  expect(await roost('rollout -n deployments pause deployment app-tier')).toBe('deployment.apps/app-tier paused\n');
  nodes.holdReadiness(false);
  await expect.poll(() => roost('get deployments. -n deployments app-tier')).toContain('app-tier 10/10 5 10');
  expect(await roost(`${status} --watch=false`)).toMatch(/5 out of 10 new replicas.*is paused/s);
  expect(await roost('rollout -n deployments resume deployment app-tier')).toBe('deployment.apps/app-tier resumed\n');
  await roost(status);

  expect(await roost('rollout history -n deployments deployment app-tier')).toBe(
    'deployment.apps/app-tier\nREVISION CHANGE-CAUSE\n1 <none>\n2 <none>\n3 <none>\n4 <none>\n',
  );
  for (const name of ['api', 'api-pause']) {
    expect(await roost('rollout -n deployments undo deployment app-tier')).toBe(
      'deployment.apps/app-tier rolled back\n',
    );
    await roost(status);
    expect(await roost('-n deployments describe deployment app-tier')).toContain(`Containers:\n ${name}:\n`);
    await expect.poll(() => nodes.census).toEqual({ [name]: 10 });
  }
  expect(Math.max(...nodes.samples.map(({ running }) => running))).toBe(13);
  expect(Math.min(...nodes.samples.map(({ available }) => available))).toBe(8);

  expect(await roost('scale -n deployments deployment app-tier --replicas=1')).toBe(
    'deployment.apps/app-tier scaled\n',
  );
  await expect.poll(() => roost('get -n deployments deployments.')).toContain('app-tier 1/1 1 1');
}, 120_000);

test('a job file with variables is edited, undone and scaled like a Deployment', async () => {
  const cluster = await localCluster(['a']);
  const roost = commandLine(cluster);
  const text = systemJob({ name: 'web', release: `one-\${var.site}` }).replace('"system"', '"service"');
  await roost(`job run -var site=shed ${cluster.write('web.hcl', `variable "site" {}\n${text}`)}`);
  const releases = () => cluster.processes().map(({ env }) => env.RELEASE);

  expect(await roost('edit web', '')).toBe('Edit cancelled, no changes made.\n');
  const env = { EDITOR: 'sed -i s/driver/drivr/', TMPDIR: cluster.folder };
  const refused = await cluster.spawn(['edit', 'web'], { env }).done;
  expect(refused.code).toBe(1);
  expect(readFileSync(/kept in (.*)/.exec(refused.stderr)[1], 'utf8')).toContain('drivr');

  await roost('edit web -change-cause second', 's/one-/two-/');
  await roost('job scale web 2');
  await expect.poll(releases).toEqual(['two-shed', 'two-shed']);
  await roost('rollout undo web');
  await roost('rollout status web');
  await expect.poll(releases).toEqual(['one-shed', 'one-shed']);
  expect(await roost('rollout history deploy/web')).toContain('2 second\n3 <none>\n');
  const [pod] = (await roost('get pods --no-headers')).split(' ');
  expect(await roost(`logs ${pod}`)).toContain('release one-shed');

  await roost('edit web', 's/exec sleep 600/exit 1/; s/"ProgressDeadline": [0-9]*/"ProgressDeadline": 0/');
  expect(await cluster.cli('rollout', 'status', 'web')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('failed to roll out'),
  });
});
