import type { Logger } from '@roost/shared/log';
import { autopilotConfigIn } from '../autopilot/config.ts';
import type { AutopilotConfig } from '../autopilot/records.ts';
import type { State } from '../state/state.ts';

const namesInFiles: Readonly<Record<keyof AutopilotConfig, string>> = {
  cleansUpDeadServers: 'cleanup_dead_servers',
  lastContactThresholdMs: 'last_contact_threshold',
  maxTrailingLogs: 'max_trailing_logs',
  stabilizationMs: 'server_stabilization_time',
  failedThresholdMs: 'failed_server_threshold',
  deadThresholdMs: 'dead_server_threshold',
  minQuorum: 'min_quorum',
  usesRedundancyZones: 'enable_redundancy_zones',
  disablesUpgradeMigration: 'disable_upgrade_migration',
  usesCustomUpgrades: 'enable_custom_upgrades',
};

/** A config file's autopilot block counts only when a cluster is founded. */
export function noteIgnoredAutopilot(block: Partial<AutopilotConfig> | undefined, state: State, log: Logger): void {
  const stored = autopilotConfigIn(state);
  const settings = (Object.keys(namesInFiles) as (keyof AutopilotConfig)[])
    .filter((key) => block?.[key] !== undefined && block[key] !== stored[key])
    .map((key) => namesInFiles[key]);
  if (settings.length === 0) return;
  log.warn(
    { settings, hint: 'Change them with: roost operator autopilot set-config' },
    "Ignoring the autopilot block, which differs from the cluster's settings: it counts only when a cluster is founded",
  );
}
