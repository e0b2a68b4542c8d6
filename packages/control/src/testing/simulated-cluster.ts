import { createHash } from 'node:crypto';
import { type Job, jobKeyOf } from '@roost/shared/job';
import type { NodeFacts } from '@roost/shared/node';
import type { ObservedServer } from '../autopilot/observe.ts';
import { promote } from '../commands/deployments.ts';
import { startDrain } from '../commands/drains.ts';
import { type Submission, submitJob } from '../commands/jobs.ts';
import { registerNode, setNodeStatus } from '../commands/nodes.ts';
import { planJob } from '../commands/plan.ts';
import { recordReports } from '../commands/reports.ts';
import { recordHostReport } from '../pools/reports.ts';
import type { Wake } from '../rollout/decision.ts';
import { diagnoseJob } from '../scheduler/diagnose.ts';
import { explainJob } from '../scheduler/explain.ts';
import { desiredSetFor, nodesConcernedBy } from '../state/desired-set.ts';
import { Transaction } from '../transaction.ts';
import { World } from '../world.ts';
import { checkCensuses, checkHost, checkNothingLeftToDo, checkTransaction, reload } from './invariants.ts';
import { nodeFacts } from './samples.ts';
import { imageOf, SimulatedAgent } from './simulated-agent.ts';

/** The real decisions, with simulated agents and time. The invariants are checked after every step. */
export class SimulatedCluster {
  world = new World();
  nowMs = 1_000_000;
  readonly agents = new Map<string, SimulatedAgent>();
  /** Tag to digest. */
  readonly registry = new Map<string, string>();
  servers: ObservedServer[] = [];
  /** Called after every tick. */
  onTick = () => {};
  readonly #uninformed = new Set<string>();
  #wakes: Wake[] = [];
  #leadingSinceMs = this.nowMs;
  #ids = 0;
  #checkedIndex = 0;

  constructor(nodes: readonly string[] | Record<string, Partial<NodeFacts>> = []) {
    const identity = { clusterId: this.#newId(), generation: 0, tokenHashes: { admin: '', agent: '', server: '' } };
    this.do((transaction) => transaction.apply([{ table: 'cluster', key: 'identity', value: identity }]));
    if (Array.isArray(nodes)) for (const name of nodes) this.join(name);
    else for (const [name, facts] of Object.entries(nodes)) this.join(name, facts);
  }

  get state() {
    return this.world.state;
  }

  do<Result>(command: (transaction: Transaction) => Result): Result {
    const transaction = new Transaction(this.world, this.#context());
    let result: Result;
    try {
      result = command(transaction);
      transaction.settle();
    } catch (error) {
      transaction.rollBack();
      throw error;
    }
    const changes = transaction.changes();
    if (changes.length > 0) this.state.index = transaction.index;
    this.#wakes.push(...this.world.takeWakes());
    for (const nodeId of nodesConcernedBy(this.state, changes)) this.#uninformed.add(nodeId);
    checkTransaction(this.world, changes);
    return result;
  }

  /** Also tells of changed facts. A node's id is its name. */
  join(name: string, facts: Partial<NodeFacts> = {}) {
    if (!this.agents.has(name)) this.agents.set(name, new SimulatedAgent(this.registry));
    this.do((transaction) => registerNode(transaction, name, '', nodeFacts(name, facts)));
  }

  agent(name: string) {
    return this.agents.get(name) as SimulatedAgent;
  }

  disconnect(name: string) {
    this.agent(name).isConnected = false;
    this.do((transaction) => setNodeStatus(transaction, name, 'down'));
  }

  reconnect(name: string) {
    this.agent(name).isConnected = true;
    this.do((transaction) => setNodeStatus(transaction, name, 'ready'));
  }

  drain(name: string, deadlineMs?: number, ignoresSystemJobs = false) {
    this.do((transaction) => startDrain(transaction, name, { deadlineMs, ignoresSystemJobs, meta: {} }));
  }

  restartServer(downForMs = 0) {
    this.world = reload(this.state);
    this.nowMs += downForMs;
    this.#leadingSinceMs = this.nowMs;
    this.#wakes = this.world.subjects().map((jobKey) => ({ jobKey, scope: 'all', atMs: 0 }));
  }

  run(job: Job, options: Omit<Submission, 'job'> = {}) {
    return this.do((transaction) => submitJob(transaction, { job, ...options }));
  }

  /** Runs a job, and lets it settle. */
  deploy(job: Job, options: Omit<Submission, 'job'> = {}) {
    const submitted = this.run(job, options);
    this.settle();
    return submitted;
  }

  plan(job: Job) {
    const transaction = new Transaction(this.world, this.#context());
    try {
      return planJob(transaction, { job });
    } finally {
      transaction.rollBack();
    }
  }

  promote(jobId: string, groups?: string[]) {
    return this.do((transaction) => promote(transaction, this.deployment(jobId).id, groups));
  }

  /** Passes time, a second a tick. */
  wait(seconds: number) {
    for (let tick = 0; tick < seconds; tick++) this.#tick();
  }

  /** Passes a stretch of time in one tick. */
  skipTo(atMs: number) {
    this.nowMs = atMs - 1000;
    this.#tick();
  }

  /** Passes time until nothing has changed for longer than a healthy_deadline of the samples. */
  settle() {
    for (let quiet = 0, ticks = 0; quiet < 25 && ticks < 2000; ticks++) {
      const { index } = this.state;
      this.#tick();
      quiet = this.state.index === index ? quiet + 1 : 0;
    }
  }

  until(isMet: () => unknown) {
    for (let ticks = 0; !isMet(); ticks++) {
      if (ticks > 2000) throw new Error(`Never happened: ${isMet}`);
      this.#tick();
    }
  }

  /** What really runs, by node. */
  containers(jobId: string, group?: string) {
    return [...this.agents].flatMap(([node, agent]) =>
      agent
        .running()
        .filter(
          ({ assignment }) => assignment.job.id === jobId && assignment.group.name === (group ?? assignment.group.name),
        )
        .map(({ assignment, report }) => ({ node, id: report.id, image: imageOf(assignment), assignment, report })),
    );
  }

  images(jobId: string, group?: string) {
    return Object.fromEntries(this.containers(jobId, group).map(({ node, image }) => [node, image]));
  }

  /** How many containers run on each node, or in each of whatever `placeOf` makes of a node. */
  counts(jobId: string, placeOf = (node: string) => node) {
    const counts: Record<string, number> = {};
    for (const { node } of this.containers(jobId)) counts[placeOf(node)] = (counts[placeOf(node)] ?? 0) + 1;
    return counts;
  }

  /** From now on, keeps the most containers that ran at once and the fewest that were available. */
  watch(jobId: string) {
    const seen = { mostRunning: 0, fewestAvailable: Infinity };
    this.onTick = () => {
      const containers = this.containers(jobId);
      const available = containers.filter(({ report }) => report.isPassing && report.verdict?.isHealthy);
      seen.mostRunning = Math.max(seen.mostRunning, containers.length);
      seen.fewestAvailable = Math.min(seen.fewestAvailable, available.length);
    };
    return seen;
  }

  ids(jobId: string) {
    return Object.fromEntries(this.containers(jobId).map(({ node, id }) => [node, id]));
  }

  deployment(jobId: string, version?: number) {
    const found = this.state
      .deploymentsOf(keyOf(jobId))
      .find(({ jobVersion }) => jobVersion === (version ?? jobVersion));
    if (!found) throw new Error(`${jobId} has no such deployment`);
    return found;
  }

  reasons(jobId: string) {
    const explained = explainJob(this.world, keyOf(jobId)).filter(({ reason }) => reason);
    return Object.fromEntries(explained.map(({ nodeName, reason }) => [nodeName, reason]));
  }

  diagnosis(jobId: string) {
    return diagnoseJob(this.world, keyOf(jobId));
  }

  #tick() {
    this.nowMs += 1000;
    const due = this.#wakes.filter(({ atMs }) => atMs <= this.nowMs);
    this.#wakes = this.#wakes.filter(({ atMs }) => atMs > this.nowMs);
    for (const { jobKey, scope } of new Map(due.map((wake) => [`${wake.scope}/${wake.jobKey}`, wake])).values()) {
      this.do(({ world }) => world.revisit(jobKey, scope));
    }
    for (const [name, agent] of this.agents) {
      if (this.#isRebooting(name, agent)) continue;
      // As on a real server, an agent hears only when a change concerns it.
      const desired = agent.isConnected && this.#uninformed.delete(name) ? desiredSetFor(this.state, name) : undefined;
      const reports = agent.tick(desired, this.nowMs);
      if (agent.isConnected) this.do((transaction) => recordReports(transaction, name, reports));
      const hostReport = agent.isConnected && agent.host.report;
      if (hostReport) this.do((transaction) => recordHostReport(transaction, name, hostReport));
      checkHost(agent, this.state.node(name)?.total.memoryMiB ?? Infinity);
    }
    if (this.#checkedIndex !== this.state.index || this.nowMs % 10_000 === 0)
      checkNothingLeftToDo(this.state, this.#context());
    if (this.#checkedIndex !== this.state.index) checkCensuses(this.world);
    this.#checkedIndex = this.state.index;
    this.onTick();
  }

  #isRebooting(name: string, agent: SimulatedAgent) {
    const wasOff = agent.host.isOff;
    agent.host.tick();
    if (agent.host.isOff && !wasOff) this.disconnect(name);
    else if (wasOff && !agent.host.isOff) this.reconnect(name);
    return agent.host.isOff;
  }

  #context() {
    return {
      nowMs: this.nowMs,
      leadingSinceMs: this.#leadingSinceMs,
      newId: () => this.#newId(),
      servers: () => this.servers,
    };
  }

  #newId() {
    return `${createHash('md5')
      .update(String(this.#ids++))
      .digest('hex')
      .slice(0, 8)}-0000-4000-8000-000000000000`;
  }
}

export function keyOf(jobId: string) {
  return jobKeyOf('default', jobId);
}
