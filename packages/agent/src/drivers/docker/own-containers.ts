import type Docker from 'dockerode';
import type { TaskRef } from '../driver.ts';
import { taskKeyOf } from '../task-key.ts';
import { type EnsuredContainer, findContainer, listContainers } from './containers.ts';
import type { Engine } from './engine.ts';
import { nameLabel, nodeLabel, ownTaskOf, specLabel, taskFilterOf } from './labels.ts';
import type { Container } from './observe.ts';

/** A container that was seen to be ours. An id is never reused, so acting on it needs no second look. */
export interface Known {
  readonly task: TaskRef;
  readonly id: string;
  readonly specHash: string | undefined;
  readonly stopTimeoutMs: number;
  /** It runs under a name of the user's choice. */
  readonly isNamed: boolean;
  /** At its last inspection: `stopped`, its health if it has a check, or `running`. */
  lastSeen?: string;
  /** The start of the engine under which it was last seen to run. */
  ranUnderMs?: number;
  /** The start of a run that was stopped because it had lost its shared network. */
  cutOffRun?: string;
  /** Kept, so that a later restart of the engine does not excuse a crash. */
  exit?: { readonly finishedAt: string; readonly wasInterrupted: boolean };
}

/** Finds the containers of this node's tasks, under either of their names, and remembers them. */
export class OwnContainers {
  readonly #nodeId: string;
  readonly #onForget: (id: string) => void;
  readonly #known = new Map<string, Known>();

  constructor(nodeId: string, onForget: (id: string) => void) {
    this.#nodeId = nodeId;
    this.#onForget = onForget;
  }

  get tasks(): TaskRef[] {
    return [...this.#known.values()].map(({ task }) => task);
  }

  known(task: TaskRef): Known | undefined {
    return this.#known.get(taskKeyOf(task));
  }

  list(engine: Engine, signal: AbortSignal): Promise<Docker.ContainerInfo[]> {
    return listContainers(engine, [`${nodeLabel}=${this.#nodeId}`], signal);
  }

  /** A container made from a `docker commit` of ours inherits the labels, but not the name. */
  taskOf({ Labels, Names }: Docker.ContainerInfo): TaskRef | undefined {
    const task = ownTaskOf(Labels, this.#nodeId);
    return task && [taskKeyOf(task), Labels[nameLabel]].some((name) => name && Names.includes(`/${name}`))
      ? task
      : undefined;
  }

  /** Whether a list of this node's containers has each task as it was last inspected, and every other one running. */
  areAsLastSeen(containers: readonly Docker.ContainerInfo[]): boolean {
    const unlisted = new Set(this.#known.values());
    for (const container of containers) {
      const task = this.taskOf(container);
      const known = task && this.known(task);
      const health = /\((?:health: )?(starting|healthy|unhealthy)\)/.exec(container.Status)?.[1];
      const seen = ['running', 'paused'].includes(container.State) ? (health ?? 'running') : 'stopped';
      if (task ? known?.id !== container.Id || known.lastSeen !== seen : seen === 'stopped') return false;
      if (known) unlisted.delete(known);
    }
    return unlisted.size === 0;
  }

  async find(engine: Engine, task: TaskRef, signal: AbortSignal): Promise<Container | undefined> {
    const key = taskKeyOf(task);
    const isIt = (owner: TaskRef | undefined): boolean => owner !== undefined && taskKeyOf(owner) === key;
    const known = this.#known.get(key);
    const container = await findContainer(engine, known?.isNamed ? known.id : key, signal);
    if (container) return isIt(ownTaskOf(container.Config.Labels, this.#nodeId)) ? container : undefined;
    const listed = await listContainers(engine, taskFilterOf(task, this.#nodeId), signal);
    const renamed = listed.find((each) => isIt(this.taskOf(each)));
    return renamed && findContainer(engine, renamed.Id, signal);
  }

  async recall(engine: Engine, task: TaskRef, signal: AbortSignal): Promise<Known | undefined> {
    const known = this.known(task);
    if (known) return known;
    const container = await this.find(engine, task, signal);
    return container && this.remember(task, container);
  }

  remember({ allocationId, task: name }: TaskRef, { Id: id, Config }: EnsuredContainer): Known {
    const task = { allocationId, task: name };
    const earlier = this.known(task);
    if (earlier?.id === id) return earlier;
    this.forget(task);
    const { Labels, StopTimeout } = Config;
    const stopTimeoutMs = (StopTimeout ?? 10) * 1000;
    const known = { task, id, specHash: Labels[specLabel], stopTimeoutMs, isNamed: nameLabel in Labels };
    this.#known.set(taskKeyOf(task), known);
    return known;
  }

  forget(task: TaskRef): void {
    const known = this.known(task);
    if (known) this.#onForget(known.id);
    this.#known.delete(taskKeyOf(task));
  }
}
