import type { FetchOptions, Launch, TaskRef } from '@roost/agent/drivers/driver';
import { FakeDriver } from '@roost/agent/testing/fake-driver';
import { sleep } from '@roost/shared/clock';
import type { DriverConfig } from '@roost/shared/driver-config';
import type { Host } from './host.ts';

/** An image's tag begins with how it behaves, as in "web:crashing-3". */
export type Behaviour = 'good' | 'missing' | 'hanging' | 'crashing' | 'sick';
export type Container = ReturnType<FakeDriver['get']>;

export function behaviourOf(image: string): Behaviour {
  return image.slice(image.indexOf(':') + 1, image.indexOf('-')) as Behaviour;
}

export function imageIn({ config }: Pick<Launch, 'config'>): string {
  return config.driver === 'docker' ? config.image : '';
}

const callMs = 30;

/** The agent's fake driver, made to take time and to run images that behave. It carries on when its agent dies. */
export class Engine extends FakeDriver {
  readonly #host: Host;

  constructor(host: Host) {
    super({ nowMs: () => host.nowMs(), monotonicMs: () => 0, after: (ms, then) => host.boot.after(ms, then) });
    this.#host = host;
  }

  running(): Container[] {
    return [...this.containers.values()].filter(({ seen }) => seen.state === 'running');
  }

  override async fetch(
    config: DriverConfig,
    options: FetchOptions,
    signal: AbortSignal,
  ): ReturnType<FakeDriver['fetch']> {
    const { program, random } = this.#host;
    const image = imageIn({ config });
    await sleep(program, behaviourOf(image) === 'hanging' ? 600_000 : random.pick([20, 400, 3000]), signal);
    if (['missing', 'hanging'].includes(behaviourOf(image))) throw new Error(`cannot pull ${image}`);
    return super.fetch(config, options, signal);
  }

  override start(launch: Launch): Promise<void> {
    return this.#call(callMs, async () => {
      const before = this.containers.get(`${launch.allocationId}/${launch.task}`)?.seen;
      await super.start(launch);
      if (before?.state === 'running') return;
      const container = this.get(launch.allocationId);
      this.#live(container);
      this.#host.observer.onStart(this.#host, container, before?.state === 'exited' && before.exitCode === 0);
    });
  }

  override stop(ref: TaskRef): Promise<void> {
    return this.#call(this.#host.random.pick([callMs, callMs, 4000]), () => this.#stop(ref));
  }

  override remove(ref: TaskRef): Promise<void> {
    return this.#call(callMs, () => {
      this.#stop(ref);
      return super.remove(ref);
    });
  }

  #stop({ allocationId }: TaskRef): void {
    const container = this.running().find(({ ref }) => ref.allocationId === allocationId);
    if (!container) return;
    this.exit(allocationId, { exitCode: 143 });
    this.#host.observer.onStop(this.#host, container);
  }

  #call(mostMs: number, effect: () => void | Promise<void>): Promise<void> {
    return this.#host.slowly(mostMs, effect, this.#host.boot);
  }

  #live(container: Container): void {
    const { starts, launch, seen } = container;
    const later = (delayMs: number, act: () => void): void => {
      this.clock.after(delayMs, () => container.starts === starts && container.seen.state === 'running' && act());
    };
    const behaviour = behaviourOf(imageIn(launch));
    const id = launch.allocationId;
    if (behaviour === 'crashing') later(500, () => this.exit(id));
    else if (launch.env.WORK_MS) later(Number(launch.env.WORK_MS), () => this.exit(id, { exitCode: 0 }));
    // One with no service to check it is judged by its image's own check.
    else if (behaviour === 'sick' && !launch.env.HAS_CHECK && seen.state === 'running')
      container.seen = { ...seen, health: { status: 'failing', output: 'not ready' } };
  }
}
