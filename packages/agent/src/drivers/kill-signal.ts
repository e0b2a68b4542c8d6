import { constants } from 'node:os';
import { RoostError } from '@roost/shared/errors';
import type { TaskRef } from './driver.ts';

/** Spells a signal's name as the system does: `term` is `SIGTERM`. */
export function signalNamed(name: string, setting = 'kill_signal'): string {
  const signal = name.toUpperCase().replace(/^(SIG)?/, 'SIG');
  if (Object.hasOwn(constants.signals, signal)) return signal;
  throw new RoostError('invalid', `The ${setting} "${name}" is not a signal. Use a name such as SIGTERM or SIGINT.`);
}

export function notRunning({ task }: TaskRef): RoostError {
  return new RoostError('conflict', `The task "${task}" is not running.`);
}
