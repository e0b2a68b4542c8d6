import type { Logger } from '@roost/shared/log';
import { autopilotConfigIn } from '../autopilot/config.ts';
import type { AutopilotConfig } from '../autopilot/records.ts';
import { isSameData } from '../state/canonical.ts';
import type { State } from '../state/state.ts';

/** A config file's autopilot block counts only when a cluster is founded. */
export function noteIgnoredAutopilot(block: Partial<AutopilotConfig> | undefined, state: State, log: Logger): void {
  const stored = autopilotConfigIn(state);
  if (isSameData(stored, { ...stored, ...block })) return;
  log.warn(
    { hint: 'Change them with: roost operator autopilot set-config' },
    "Ignoring the autopilot block, which differs from the cluster's settings: it counts only when a cluster is founded",
  );
}
