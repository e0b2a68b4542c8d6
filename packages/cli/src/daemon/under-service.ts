import type { Consent } from '@roost/shared/consent';
import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';

/** EX_CONFIG. The units that `roost install` writes do not restart a daemon that ends with it. */
export const refusedExitCode = 78;

/** Under such a unit, reports a first join that was refused, which no restart can mend. Throws anything else. */
export async function exitCodeIfRefused(error: unknown): Promise<number> {
  const isRefusal = error instanceof RoostError && ['unauthenticated', 'forbidden'].includes(error.code);
  if (!process.env.ROOST_SERVICE || !isRefusal) throw error;
  (await import('../terminal/problems.ts')).reportError(error);
  return refusedExitCode;
}

export function runsCommands(consents: readonly Consent[] = []): boolean {
  return consents.includes('raw_exec') || consents.includes('host_updates');
}

/** A config file can gain a consent after the unit was written. */
export function warnIfConfined(consents: readonly Consent[] | undefined, log: Logger): void {
  if (process.env.ROOST_SERVICE !== 'confined' || !runsCommands(consents)) return;
  log.warn(
    { hint: 'Write it again: sudo roost install agent' },
    "This agent's unit has a sandbox, in which raw_exec tasks and host updates may fail",
  );
}
