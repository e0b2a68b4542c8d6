import type { Clock } from '@roost/shared/clock';
import type { Reaction, Template } from '@roost/shared/task-files';
import type { Launch } from '../drivers/driver.ts';
import type { Lookups } from '../lookups/lookups.ts';

export interface TemplateSetting {
  /** With `destination` and `sourcePath` interpolated. */
  readonly templates: readonly Template[];
  readonly allocationId: string;
  readonly task: string;
  readonly namespace: string;
  readonly nodeId: string;
  readonly folders: Launch['folders'];
  /** The task's environment, and the node's names such as `attr.kernel.name`. */
  readonly env: (name: string) => string | undefined;
  /** Of the task's bind mounts: absolute, or relative to the task's folder. */
  readonly mountSources: readonly string[];
  readonly lookups: Lookups;
  readonly clock: Clock;
  /** Something that can be read from the templates has changed. Never called while they are being opened. */
  readonly onChange: () => void;
}

export interface TemplateProblem {
  readonly kind: 'waiting' | 'failed';
  /** Completes a sentence that begins with the task's name. */
  readonly message: string;
}

/** What the running task is owed, since its files are not those that it last heard of. */
export interface DueReactions {
  /** Each once. A restart stands alone. */
  readonly reactions: readonly Reaction[];
  readonly splayMs: number;
  /** The contents that these reactions answer for, by template. */
  readonly digests: readonly (string | undefined)[];
}
