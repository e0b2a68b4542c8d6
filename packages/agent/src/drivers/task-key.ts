import { sha256Of } from '@roost/shared/sha256';
import type { TaskRef } from './driver.ts';

/** Names a task on this host, as `web-<allocation id>`, in characters that suit both a folder and a container. */
export function taskKeyOf({ allocationId, task }: TaskRef): string {
  if (/^[a-zA-Z0-9][\w.-]{0,99}$/.test(task)) return `${task}-${allocationId}`;
  // The hash keeps "a b" and "a/b" apart.
  const hash = sha256Of(task).slice(0, 12);
  return `${hash}_${task.replace(/[^\w.-]/g, '_').slice(0, 100)}-${allocationId}`;
}
