import { messageOf, RoostError } from '@roost/shared/errors';

/** One thing that was looked at. Whatever is wrong comes with its fix. */
export type Finding =
  | { readonly level: 'ok' | 'skipped'; readonly message: string }
  | { readonly level: 'warning' | 'problem'; readonly message: string; readonly fix: string };

export const ok = (message: string): Finding => ({ level: 'ok', message });
export const skipped = (message: string): Finding => ({ level: 'skipped', message });
export const warning = (message: string, fix: string): Finding => ({ level: 'warning', message, fix });
export const problem = (message: string, fix: string): Finding => ({ level: 'problem', message, fix });

/** The server's and the agent's own errors already name the cause and the fix. */
export function problemFrom(error: unknown, fallbackFix: string): Finding {
  return problem(messageOf(error), (error instanceof RoostError && error.hint) || fallbackFix);
}

/** For each wait on another program or host. */
export const stepDeadlineMs = 8000;
