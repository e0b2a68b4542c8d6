import { once } from 'node:events';
import { type Clock, sleep } from '@roost/shared/clock';
import type { DriverConfig } from '@roost/shared/driver-config';
import {
  type Driver,
  type DriverListener,
  DriverUnavailable,
  type FetchOptions,
  type Launch,
  type LogOptions,
  type Observation,
  type TaskRef,
} from '../drivers/driver.ts';

interface Container {
  ref: TaskRef;
  imageId: string | undefined;
  seen: Observation;
  launch: Launch;
  starts: number;
  output: string;
}

/** An engine in memory. Like a real one it outlives the agents that open it. */
export class FakeDriver implements Driver {
  readonly containers = new Map<string, Container>();
  readonly pulls: { image: string; digest: string | undefined; resolvesTag: boolean }[] = [];
  /** Images that fail to pull, or whose pull never ends. */
  readonly badImages = new Map<string, Error | 'hangs'>();
  startError: Error | undefined;
  stopTakesMs = 0;
  /** The address of the containers that start from now on. */
  address: string | undefined;
  readonly execs: string[] = [];
  readonly signals: string[] = [];
  /** Commands that exit with 1, and their output. */
  readonly badCommands = new Map<string, string>();
  /** The allocations whose shared network exists. */
  readonly networks = new Set<string>();
  releaseError: Error | undefined;
  #isUp = true;
  #listener: DriverListener | undefined;

  constructor(readonly clock: Clock) {}

  async open(listener: DriverListener) {
    this.#listener = listener;
  }

  async close() {
    this.#listener = undefined;
  }

  fingerprint() {
    return { status: { isDetected: true, isHealthy: this.#isUp, description: '' }, attributes: {} };
  }

  async list() {
    this.#answer();
    return [...this.containers.values()].map(({ ref }) => ref);
  }

  async fetch(config: DriverConfig, { digest, resolvesTag }: FetchOptions, signal: AbortSignal) {
    this.#answer();
    const image = config.driver === 'docker' ? config.image : '';
    this.pulls.push({ image, digest, resolvesTag });
    const fault = this.badImages.get(image);
    if (fault === 'hangs') await once(signal, 'abort');
    if (fault) throw fault;
    return { digest: digest ?? `sha256:${image}`, imageId: digest ?? `sha256:${image}` };
  }

  async create(launch: Launch) {
    const { allocationId, task, fetched } = launch;
    const ref = { allocationId, task };
    if (this.#find(ref)?.imageId === fetched.imageId) return;
    this.containers.set(keyOf(ref), {
      ref,
      launch,
      imageId: fetched.imageId,
      seen: { state: 'created' },
      starts: 0,
      output: '',
    });
  }

  async start(launch: Launch) {
    await this.create(launch);
    if (this.startError) throw this.startError;
    const container = this.get(launch.allocationId, launch.task);
    if (container.seen.state === 'running') return;
    container.starts += 1;
    container.seen = { state: 'running', startedAtMs: this.clock.nowMs() + container.starts, address: this.address };
    if (launch.sharedNetwork) this.networks.add(launch.allocationId);
    container.output += `run ${container.starts}\n`;
  }

  async inspect(ref: TaskRef): Promise<Observation> {
    return this.#find(ref)?.seen ?? { state: 'missing' };
  }

  async stop(ref: TaskRef, signal: AbortSignal) {
    this.#answer();
    if (this.stopTakesMs > 0) await sleep(this.clock, this.stopTakesMs, signal);
    this.exit(ref.allocationId, { task: ref.task, exitCode: 143 });
  }

  async remove(ref: TaskRef) {
    this.#answer();
    this.containers.delete(keyOf(ref));
  }

  async exec(_: Launch, command: readonly string[]) {
    this.#answer();
    this.execs.push(command.join(' '));
    const output = this.badCommands.get(command.join(' '));
    return { exitCode: output === undefined ? 0 : 1, output: output ?? '' };
  }

  async signal({ task }: TaskRef, name: string) {
    this.#answer();
    this.signals.push(`${task} ${name}`);
  }

  async releaseNetwork(allocationId: string) {
    this.#answer();
    if (this.releaseError) throw this.releaseError;
    this.networks.delete(allocationId);
  }

  async *logs(ref: TaskRef, { offsetBytes, origin }: LogOptions) {
    yield Buffer.from(this.#find(ref)?.output ?? '').subarray(origin === 'start' ? offsetBytes : -offsetBytes);
  }

  get(allocationId: string, task = 'main') {
    const container = this.containers.get(keyOf({ allocationId, task }));
    if (!container) throw new Error(`there is no container for ${task}`);
    return container;
  }

  exit(allocationId: string, { task = 'main', exitCode = 1, wasInterrupted = false } = {}) {
    const container = this.get(allocationId, task);
    if (container.seen.state !== 'running') return;
    const times = { startedAtMs: container.seen.startedAtMs, finishedAtMs: this.clock.nowMs() };
    container.seen = { state: 'exited', ...times, exitCode, isOutOfMemory: false, wasInterrupted };
    this.#listener?.onTaskChange(container.ref);
  }

  setHealth(allocationId: string, status: 'pending' | 'passing' | 'failing', output = '') {
    const container = this.get(allocationId);
    if (container.seen.state === 'running') container.seen = { ...container.seen, health: { status, output } };
    this.#listener?.onTaskChange(container.ref);
  }

  /** As a reboot does. */
  interruptAll() {
    for (const { ref } of this.containers.values())
      this.exit(ref.allocationId, { task: ref.task, wasInterrupted: true });
  }

  setUp(isUp: boolean) {
    this.#isUp = isUp;
    this.#listener?.onFingerprintChange();
  }

  #find(ref: TaskRef) {
    this.#answer();
    return this.containers.get(keyOf(ref));
  }

  #answer() {
    if (!this.#isUp) throw new DriverUnavailable('Docker does not answer');
  }
}

function keyOf({ allocationId, task }: TaskRef) {
  return `${allocationId}/${task}`;
}
