import { constants } from 'node:os';
import { RoostError } from '@roost/shared/errors';

/** Spells a task's kill_signal as the system does: `term` is `SIGTERM`. */
export function signalNamed(name: string): string {
  const signal = name.toUpperCase().replace(/^(SIG)?/, 'SIG');
  if (Object.hasOwn(constants.signals, signal)) return signal;
  throw new RoostError('invalid', `The kill_signal "${name}" is not a signal. Use a name such as SIGTERM or SIGINT.`);
}
