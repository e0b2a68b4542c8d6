import { promote, setPaused } from '@roost/control/commands/deployments';
import { cancelDrain } from '@roost/control/commands/drains';
import { submitJob } from '@roost/control/commands/jobs';
import { putHostConfig, putPool } from '@roost/control/pools/commands';
import { contentOf } from '@roost/control/pools/lookup';
import { retryNodes } from '@roost/control/pools/steer';
import { awaitsPromotion, isActive } from '@roost/control/state/lifecycle';
import type { JobHead } from '@roost/control/state/records';
import type { Transaction } from '@roost/control/transaction';
import type { Job } from '@roost/shared/job';
import { imageOf } from '../checks/rollouts.ts';
import { behaviourOf } from '../machines/engine.ts';
import type { Simulation } from '../simulation.ts';
import { motdConfig, poolOf } from './actions.ts';

const ampleMemoryMiB = 4096;
/** One for what the faults left behind, and one for a step whose time was nearly up when they stopped. */
const mostRepairs = 2;

/** The operator at the end of a run, who does only what Roost cannot be expected to do by itself. */
export class Mender {
  readonly #simulation: Simulation;
  readonly #repairs = new Map<string, number>();

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
  }

  mendNodes(): void {
    const { hosts, world, trace } = this.#simulation;
    for (const host of hosts.values()) {
      if (!world.state.node(host.nodeId)?.isEligible)
        this.#do(`make ${host.name} eligible`, (change) => cancelDrain(change, host.nodeId, { marksEligible: true }));
      if (host.facts.total.memoryMiB === ampleMemoryMiB) continue;
      trace.tell(`give ${host.name} more memory`);
      host.facts = { ...host.facts, total: { ...host.facts.total, memoryMiB: ampleMemoryMiB } };
      host.crash(100);
    }
  }

  mendJobs(): void {
    for (const head of this.#simulation.world.state.table('jobs').values()) if (!head.isStopped) this.#mendJob(head);
  }

  mendPool(): void {
    const { state } = this.#simulation.world;
    const pool = state.table('pools').get('default');
    if (!pool) return;
    const content = contentOf(state, state.table('poolCourses').get('default')?.targetHash ?? '');
    const isBad = [...(content?.updates ?? []), ...(content?.verifications ?? [])].some(
      ({ script }) => script === 'false',
    );
    if (isBad) this.#do('give the pool a good config', (change) => putHostConfig(change, motdConfig('mended')));
    if (pool.isPaused || !pool.allowsDowntime) {
      const freed = { ...poolOf(pool.maxUnavailable.amount, true), isPaused: false };
      this.#do('unpause the pool, and allow downtime', (transaction) => putPool(transaction, freed));
    }
    for (const node of state.table('nodes').values()) {
      const isStuck = node.update?.failure
        ? !node.update.failure.isRetried
        : state.rosters.of('default').isSkipped(node);
      if (!isBad && isStuck && this.#mayRepair(node.id))
        this.#do(`retry ${node.name}`, (transaction) => retryNodes(transaction, 'default', [node.id]));
    }
  }

  #mendJob(head: JobHead): void {
    const { state } = this.#simulation.world;
    const { job, version } = state.currentVersion(head);
    const deployment = state.deploymentsOf(head.key).find(({ jobVersion }) => jobVersion === version);
    const isBad = job.groups.some((group) => behaviourOf(imageOf(group)) !== 'good');
    if (isBad || deployment?.status === 'failed') {
      const image = `${job.id}:good-mended${version}`;
      if (this.#mayRepair(head.key))
        this.#do(`run ${job.id} with ${image}`, (change) => submitJob(change, { job: withImage(job, image) }));
    } else if (deployment?.status === 'paused') {
      this.#do(`resume ${job.id}`, (transaction) => setPaused(transaction, deployment.id, false));
    } else if (deployment && isActive(deployment)) {
      const waiting = deployment.groups.filter(awaitsPromotion);
      if (waiting.length > 0 && waiting.every((group) => group.availableCanaries >= group.desiredCanaries))
        this.#do(`promote ${job.id}`, (transaction) => promote(transaction, deployment.id));
    }
  }

  #mayRepair(subject: string): boolean {
    const repairs = (this.#repairs.get(subject) ?? 0) + 1;
    this.#repairs.set(subject, repairs);
    return repairs <= mostRepairs;
  }

  #do(words: string, change: (transaction: Transaction) => unknown): void {
    this.#simulation.trace.tell(words);
    this.#simulation.command(change, 'repair');
  }
}

function withImage(job: Job, image: string): Job {
  const groups = job.groups.map((group) => ({
    ...group,
    tasks: group.tasks.map((task) => ({ ...task, config: { ...task.config, image } })),
  }));
  return { ...job, groups };
}
