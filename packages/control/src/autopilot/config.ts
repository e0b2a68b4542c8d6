import { formatDuration } from '@roost/shared/duration';
import { type Notice, RoostError } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { AutopilotConfig, AutopilotRecord } from './records.ts';

export const defaultAutopilotConfig: AutopilotConfig = {
  cleansUpDeadServers: true,
  lastContactThresholdMs: 200,
  maxTrailingLogs: 250,
  stabilizationMs: 10_000,
  failedThresholdMs: 30_000,
  deadThresholdMs: 600_000,
  minQuorum: 0,
  usesRedundancyZones: false,
  disablesUpgradeMigration: false,
  usesCustomUpgrades: false,
};

const key = 'config';

/** Until settings are stored, the defaults apply, at index 0. */
export function autopilotConfigIn(state: State): AutopilotRecord {
  return state.table('autopilot').get(key) ?? { ...defaultAutopilotConfig, createIndex: 0, modifyIndex: 0 };
}

/** Stores a config file's settings, unless the cluster has its own already. Returns whether it stored them. */
export function seedAutopilotConfig(transaction: Transaction, settings: Partial<AutopilotConfig>): boolean {
  if (transaction.state.table('autopilot').has(key)) return false;
  changeAutopilotConfig(transaction, settings);
  return true;
}

/** Changes the settings that are given, and keeps the rest. */
export function changeAutopilotConfig(transaction: Transaction, settings: Partial<AutopilotConfig>): void {
  const { createIndex, modifyIndex: _, ...current } = autopilotConfigIn(transaction.state);
  const value = checkAutopilotConfig(settings, current);
  if (createIndex === 0 || !isSameData(value, current)) transaction.apply([{ table: 'autopilot', key, value }]);
}

/** Lays settings over others, and refuses a result that autopilot could not work with. */
export function checkAutopilotConfig(
  settings: Partial<AutopilotConfig>,
  base: AutopilotConfig = defaultAutopilotConfig,
): AutopilotConfig {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  const config: AutopilotConfig = { ...base, ...Object.fromEntries(given) };
  const [first, ...others] = problemsOf(config);
  if (first) throw new RoostError('invalid', first.message, { hint: first.hint, others });
  return config;
}

function* problemsOf(config: AutopilotConfig): Iterable<Notice> {
  const { lastContactThresholdMs, stabilizationMs, failedThresholdMs, deadThresholdMs } = config;
  if (lastContactThresholdMs < 1) {
    yield {
      message: 'last_contact_threshold must be at least 1ms, or no server could be healthy.',
      hint: 'Use 200ms on a LAN, and more between sites.',
    };
  }
  if (stabilizationMs < 0) {
    yield { message: 'server_stabilization_time cannot be negative.', hint: 'Use a duration such as 10s.' };
  }
  if (failedThresholdMs <= Math.max(0, lastContactThresholdMs)) {
    yield {
      message: `failed_server_threshold must be longer than last_contact_threshold, which is ${formatDuration(Math.max(0, lastContactThresholdMs))}.`,
      hint: 'Raise failed_server_threshold, or lower last_contact_threshold.',
    };
  } else if (deadThresholdMs < failedThresholdMs) {
    yield {
      message: `dead_server_threshold cannot be shorter than failed_server_threshold, which is ${formatDuration(failedThresholdMs)}.`,
      hint: 'Raise dead_server_threshold, or lower failed_server_threshold with it.',
    };
  }
  const counts = { max_trailing_logs: config.maxTrailingLogs, min_quorum: config.minQuorum };
  for (const [name, count] of Object.entries(counts)) {
    if (Number.isSafeInteger(count) && count >= 0) continue;
    yield { message: `${name} cannot be ${count}.`, hint: 'Use a whole number, 0 or more.' };
  }
}
