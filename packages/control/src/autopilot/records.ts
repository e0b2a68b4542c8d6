import type { Stamped } from '../state/stamped.ts';

/** The only record of its table, under the key "config". */
export interface AutopilotRecord extends AutopilotConfig, Stamped {}

export interface AutopilotConfig {
  readonly cleansUpDeadServers: boolean;
  readonly lastContactThresholdMs: number;
  readonly maxTrailingLogs: number;
  readonly stabilizationMs: number;
  readonly failedThresholdMs: number;
  readonly deadThresholdMs: number;
  readonly minQuorum: number;
  readonly usesRedundancyZones: boolean;
  readonly disablesUpgradeMigration: boolean;
  readonly usesCustomUpgrades: boolean;
}
