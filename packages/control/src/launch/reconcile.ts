import type { Context, Decision, Outlook } from '../rollout/decision.ts';
import type { JobVersion } from '../state/records.ts';

/** Launches what is due of a periodic job, and collects the finished jobs of any pattern. */
export function reconcilePattern(_outlook: Outlook, _version: JobVersion, _context: Context): Decision {
  return { changes: [] };
}
