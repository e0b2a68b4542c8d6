import assert from 'node:assert';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { apiAt, type Route } from '@roost/cli/client/api';
import { allocationOf, block, runJob, seeThrough } from '../../site/jobs.ts';
import { type ListedNode, type Site, until } from '../../site/site.ts';

export interface Churn {
  readonly name: string;
  /** The mean time from one start to the next. */
  readonly everyMs: number;
  /** Rounds count from 1. */
  once(round: number): Promise<unknown>;
}

const quickly = 'min_healthy_time = "300ms"';
const noRestarts = block('restart', 'attempts = 0', 'mode = "fail"');
const inDatacenter = 'datacenters = ["dc1"]';
const sticky = block('ephemeral_disk', 'sticky = true');
const template = (text: string): string =>
  block('template', `data = ${JSON.stringify(text)}`, 'destination = "local/out"');

/** What runs from start to end, and churns by itself. */
export async function startResidents({ api }: Site): Promise<void> {
  await api.put('/var/nomad/jobs/templated', { Items: { value: '0' } });
  const text = '{{ with nomadVar "nomad/jobs/templated" }}{{ .value }}{{ end }}';
  await runJob(api, 'templated', { job: inDatacenter, task: template(text) });
  const web = template('{{ range nomadService "web" }}{{ .Port }} {{ end }}').replace(
    '{\n',
    '{\nchange_mode = "noop"\n',
  );
  await runJob(api, 'talker', {
    type: 'system',
    job: `${inDatacenter}\n${block('update', quickly)}`,
    script: 'while :; do echo tick; sleep 2; done',
    task: web,
  });
  await runJob(api, 'crasher', {
    job: inDatacenter,
    script: 'sleep 2; exit 1',
    group:
      block('restart', 'attempts = 2', 'delay = "1s"', 'mode = "fail"') +
      block('reschedule', 'delay = "5s"', 'delay_function = "constant"', 'unlimited = true') +
      block('update', 'max_parallel = 0'),
  });
  const batch = { type: 'batch', script: 'echo done' } as const;
  await runJob(api, 'clockwork', {
    ...batch,
    job: `${inDatacenter}\n${block('periodic', 'crons = ["*/5 * * * * * *"]')}`,
  });
  await runJob(api, 'errand', { ...batch, job: `${inDatacenter}\n${block('parameterized', 'payload = "optional"')}` });
}

/** Each kind of operation. One that does not end as it should throws. */
export function churnsOf(site: Site, drained: ListedNode, cutLink: () => void): Churn[] {
  const { api } = site;
  const rollOut = async (name: string, shape: Parameters<typeof runJob>[2], expected: string): Promise<void> =>
    assert.equal(await seeThrough(api, (await runJob(api, name, shape)).DeploymentID), expected);
  const abandon = async (route: Route): Promise<void> => {
    const response = await api.stream(route);
    await sleep(700);
    response.on('error', () => {}).destroy();
  };
  // With a progress deadline, a canary that crashes would be rescheduled until then.
  const canaries = (count: number): string =>
    block('update', quickly, `canary = ${count}`, 'auto_revert = true', 'progress_deadline = "0s"');

  const kinds: Record<string, readonly [everyMs: number, once: Churn['once']]> = {
    'service rollouts': [
      8000,
      async (release) => {
        const service = block('service', 'name = "web"', 'provider = "nomad"', 'port = "http"');
        const group = `count = 2\n${noRestarts}${canaries(1)}${block('network', 'port "http" {}')}${service}`;
        const shape = { job: inDatacenter, group, release };
        if (release % 3 > 0) return rollOut('web', shape, 'successful');
        await rollOut('web', { ...shape, script: 'exit 1' }, 'failed');
      },
    ],
    'system rollouts': [
      12_000,
      (release) => rollOut('dns', { type: 'system', job: inDatacenter, group: canaries(50), release }, 'successful'),
    ],
    'container rollouts': [
      6000,
      (release) =>
        rollOut(
          'boxed',
          { image: 'app:1', job: 'datacenters = ["boxes"]', group: block('update', quickly), release },
          'successful',
        ),
    ],
    'jobs stopped or purged': [
      3000,
      async (round) => {
        const purge = round % 2 === 0;
        const name = `passing-${round}`;
        const script = 'echo kept > "$NOMAD_ALLOC_DIR/data/file"; exec sleep 3600';
        await runJob(api, name, { job: inDatacenter, script, group: purge ? sticky : '' });
        await allocationOf(api, name);
        await api.delete({ path: `/job/${name}`, query: { purge } });
      },
    ],
    'batch jobs': [
      3000,
      async (round) => {
        await runJob(api, `batch-${round}`, { type: 'batch', job: inDatacenter, script: 'echo done' });
        await allocationOf(api, `batch-${round}`, 'complete');
      },
    ],
    dispatches: [2000, () => api.put('/job/errand/dispatch', { Payload: btoa('payload') })],
    variables: [
      4000,
      async (round) => {
        await api.put('/var/nomad/jobs/templated', { Items: { value: String(round) } });
        await api.put(`/var/passing/${round}`, { Items: { value: 'brief' } });
        (await api.stream(`/var/passing/${round}`, 'DELETE').catch(unlessNoContent))?.resume();
      },
    ],
    drains: [
      45_000,
      async () => {
        const route = `/node/${drained.ID}/drain`;
        await api.put(route, { DrainSpec: { Deadline: 3e9, IgnoreSystemJobs: true } });
        await until('the drain to end', async () => !(await api.get<{ Drain: boolean }>(`/node/${drained.ID}`)).Drain);
        await api.put(`/node/${drained.ID}/eligibility`, { Eligibility: 'eligible' });
      },
    ],
    reconnects: [15_000, async () => cutLink()],
    'nodes joined and purged': [
      40_000,
      async (round) => {
        const name = `visitor-${round}`;
        const { ID } = await site.startAgent(name, ['--datacenter', 'visitors']);
        await site.stop(name, 'SIGKILL');
        await api.put(`/node/${ID}/purge`);
        await rm(site.dataDir(name), { recursive: true });
      },
    ],
    'log follows': [
      2000,
      async () =>
        abandon({
          path: `/client/fs/logs/${await steadyTask()}`,
          query: { task: 'work', type: 'stdout', follow: true },
        }),
    ],
    execs: [
      3000,
      async (round) => {
        const isAbandoned = round % 2 === 0;
        const query = { task: 'work', tty: false, command: JSON.stringify(isAbandoned ? ['sleep', '3600'] : ['true']) };
        const socket = await api.socket({ path: `/client/allocation/${await steadyTask()}/exec`, query });
        socket.on('error', () => {}).resume();
        if (isAbandoned) setTimeout(() => socket.terminate(), 700);
        await once(socket, 'close', { signal: AbortSignal.timeout(60_000) });
      },
    ],
    'event streams': [2000, () => abandon('/event/stream')],
    'blocking queries': [
      1000,
      async (round) => {
        const route = { path: '/jobs', query: { prefix: `never-${round}` } };
        const { index } = await api.changed(route, 0, AbortSignal.timeout(30_000));
        const signal = AbortSignal.timeout(500);
        await api.changed(route, index, signal).catch((error) => assert(signal.aborted, error));
      },
    ],
    'tokens and sessions': [
      3000,
      async (round) => {
        const made = await api.put<{ AccessorID: string; SecretID: string }>('/acl/token', {
          Name: `t${round}`,
          Role: 'admin',
        });
        const offer = await apiAt({ ...site.target, token: made.SecretID }).put<{ OneTimeToken: object }>(
          '/acl/token/onetime',
        );
        if (round % 2 === 0) {
          const { Token } = await api.put<{ Token: { SecretID: string } }>(
            '/acl/token/onetime/exchange',
            offer.OneTimeToken,
          );
          await apiAt({ ...site.target, token: Token.SecretID }).delete('/acl/session');
        }
        await api.delete(`/acl/token/${made.AccessorID}`);
      },
    ],
  };

  /** On the node whose link is never cut. */
  function steadyTask(): Promise<string> {
    return until('the talker to run', async () => {
      const all = await api.get<{ ID: string; NodeID: string; ClientStatus: string }[]>('/job/talker/allocations');
      return all.find(({ NodeID, ClientStatus }) => NodeID === drained.ID && ClientStatus === 'running')?.ID;
    });
  }
  return Object.entries(kinds).map(([name, [everyMs, once]]) => ({ name, everyMs, once }));
}

function unlessNoContent(error: Error): undefined {
  if (!error.message.includes('204')) throw error;
}

/** Brings the histories that are bounded by count to their bounds, so that even a short run shows what follows. */
export async function fillHistories({ api }: Site): Promise<void> {
  const hasEnded = async (id: string): Promise<boolean> =>
    (await api.get<{ Status: string }>(`/job/${encodeURIComponent(id)}`)).Status === 'dead';
  const inTens = async (count: number, start: (round: number) => Promise<string>): Promise<void> => {
    for (let done = 0; done < count; done += 10) {
      const ids = await Promise.all(Array.from({ length: 10 }, (_, at) => start(done + at)));
      for (const id of ids) await until(`${id} to end`, () => hasEnded(id));
    }
  };
  await inTens(200, async () => (await api.put<{ DispatchedJobID: string }>('/job/errand/dispatch')).DispatchedJobID);
  await inTens(100, async (round) => {
    await runJob(api, `early-${round}`, { type: 'batch', job: inDatacenter, script: 'echo done' });
    return `early-${round}`;
  });
  for (let round = 0; round < 700; round++) await api.put('/job/templated/evaluate');
}
