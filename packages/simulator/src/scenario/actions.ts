import { fail, promote, retry, setPaused } from '@roost/control/commands/deployments';
import { cancelDrain, startDrain } from '@roost/control/commands/drains';
import { requireJob, revertJob, stopJob, submitJob } from '@roost/control/commands/jobs';
import { setNodeEligibility } from '@roost/control/commands/nodes';
import { planJob } from '@roost/control/commands/plan';
import { putHostConfig, putPool } from '@roost/control/pools/commands';
import { pausePool, retryNodes, rollBackPool, skipNodes } from '@roost/control/pools/steer';
import { keyOf } from '@roost/control/testing/simulated-cluster';
import type { Transaction } from '@roost/control/transaction';
import { defaultPool, type HostConfig, type Pool, roleLabel } from '@roost/shared/pool';
import { describeVersion, drawVersion, type JobShape, jobOf } from './jobs.ts';
import type { Cast, Deed, Repertoire } from './step.ts';

export const jobActions: Repertoire = {
  'update a job': [30, (cast) => runJob(cast, cast.random.pick(cast.jobs), 60)],
  'plan a job': [2, plan],
  'scale a job': [5, scale],
  promote: [10, onDeployment('promote', promote)],
  'pause a deployment': [2, onDeployment('pause', (transaction, id) => setPaused(transaction, id, true))],
  'resume a deployment': [2, onDeployment('resume', (transaction, id) => setPaused(transaction, id, false))],
  'fail a deployment': [1, onDeployment('fail', fail)],
  'retry a deployment': [2, onDeployment('retry', retry)],
  'revert a job': [2, onJob('revert to its first version', (transaction, key) => revertJob(transaction, key, 0))],
  'stop a job': [2, onJob('stop', (transaction, key) => stopJob(transaction, key, { purges: false }))],
  'purge a job': [1, onJob('purge', (transaction, key) => stopJob(transaction, key, { purges: true }))],
};

export const nodeActions: Repertoire = {
  'drain a node': [6, drain],
  'end a drain': [3, onNode('end the drain of', (change, id) => cancelDrain(change, id, { marksEligible: true }))],
  'make a node ineligible': [1, onNode('make ineligible', (change, id) => setNodeEligibility(change, id, false))],
  'join a node': [3, join],
};

export const poolActions: Repertoire = {
  'update the pool': [12, updatePool],
  'pause the pool': [1, () => command('pause the pool', (transaction) => pausePool(transaction, 'default', true))],
  'unpause the pool': [1, () => command('unpause the pool', (change) => pausePool(change, 'default', false))],
  'retry the pool': [2, () => command('retry the degraded nodes', (change) => retryNodes(change, 'default'))],
  'skip in the pool': [2, () => command('skip the degraded nodes', (change) => skipNodes(change, 'default'))],
  'roll the pool back': [2, () => command('roll the pool back', (change) => rollBackPool(change, 'default'))],
};

export function runJob({ random, nextNumber }: Cast, shape: JobShape, goodPercent: number): Deed {
  const version = drawVersion(random, shape, nextNumber(), goodPercent);
  return command(describeVersion(shape, version), (change) => submitJob(change, { job: jobOf(shape, version) }));
}

export function poolOf(most: number, allowsDowntime: boolean): Pool {
  const maxUnavailable = { amount: most, unit: 'count' } as const;
  return { ...defaultPool('default'), maxUnavailable, allowsDowntime, stepTimeoutMs: 90_000 };
}

export function motdConfig(motd: string, settings: Partial<HostConfig> = {}): HostConfig {
  const files = [{ path: '/etc/motd', contentBase64: btoa(motd), mode: 0o644 }];
  return { name: 'motd', labels: { [roleLabel]: 'worker' }, files, units: [], reboot: 'never', ...settings };
}

function command(words: string, change: (transaction: Transaction) => unknown): Deed {
  return { words, perform: (simulation) => simulation.command(change) };
}

function onJob(verb: string, change: (transaction: Transaction, jobKey: string) => unknown): (cast: Cast) => Deed {
  return ({ random, jobs }) => {
    const { id } = random.pick(jobs);
    return command(`${verb}: ${id}`, (transaction) => change(transaction, keyOf(id)));
  };
}

function onDeployment(verb: string, change: (transaction: Transaction, id: string) => unknown): (cast: Cast) => Deed {
  return onJob(`${verb} the latest deployment`, (transaction, jobKey) =>
    change(transaction, transaction.state.deploymentsOf(jobKey)[0]?.id ?? ''),
  );
}

function onNode(verb: string, change: (transaction: Transaction, nodeId: string) => unknown): (cast: Cast) => Deed {
  return ({ random, nodes }) => {
    const name = random.pick(nodes);
    return {
      words: `${verb} ${name}`,
      perform: (simulation) => simulation.command((each) => change(each, simulation.hosts.get(name)?.nodeId ?? '')),
    };
  };
}

function plan({ random, jobs, nextNumber }: Cast): Deed {
  const shape = random.pick(jobs);
  const job = jobOf(shape, drawVersion(random, shape, nextNumber(), 100));
  return {
    words: `plan a new version of ${shape.id}`,
    perform: (simulation) => simulation.preview((transaction) => planJob(transaction, { job })),
  };
}

function scale(cast: Cast): Deed {
  const { id, type, trait } = cast.random.pick(cast.jobs);
  const count = cast.random.between(0, type === 'system' || trait === 'a volume' ? 1 : 4);
  if (type === 'system') return plan(cast);
  return command(`scale ${id} to ${count}`, (transaction) => {
    const { job } = transaction.state.currentVersion(requireJob(transaction.state, keyOf(id)));
    const groups = job.groups.map((group) => (group.name === 'main' ? { ...group, count } : group));
    submitJob(transaction, { job: { ...job, groups } });
  });
}

function drain(cast: Cast): Deed {
  const deadlineMs = cast.random.pick([undefined, 0, 30_000]);
  const ignoresSystemJobs = cast.random.chance(25);
  const deadline = deadlineMs === undefined ? 'no deadline' : `a deadline of ${deadlineMs / 1000} s`;
  return onNode(`drain, with ${deadline}${ignoresSystemJobs ? ' and without system jobs' : ''},`, (transaction, id) =>
    startDrain(transaction, id, { deadlineMs, ignoresSystemJobs, meta: {} }),
  )(cast);
}

function join({ nodes }: Cast): Deed {
  const name = `pi-${nodes.length + 1}`;
  nodes.push(name);
  return { words: `join the new node ${name}`, perform: (simulation) => simulation.join(name) };
}

export function updatePool({ random, nextNumber }: Cast): Deed {
  const [most, allowsDowntime] = [random.pick([1, 1, 2]), random.chance(60)];
  const failing = random.pick([undefined, undefined, undefined, undefined, 'update', 'verify']);
  const reboot = random.pick(['always', 'never']);
  const motd = `${failing ? 'bad' : 'good'}-${nextNumber()}`;
  const config = motdConfig(motd, {
    reboot,
    update: { script: String(failing !== 'update'), timeoutMs: 10_000 },
    verify: { script: String(failing !== 'verify'), timeoutMs: 5000 },
  });
  const terms = `reboot ${reboot}, max_unavailable ${most}, allow_downtime ${allowsDowntime}`;
  const words = `give the pool the config ${motd} (${terms}${failing ? `, its ${failing} command fails` : ''})`;
  return command(words, (transaction) => {
    putPool(transaction, poolOf(most, allowsDowntime));
    putHostConfig(transaction, config);
  });
}
