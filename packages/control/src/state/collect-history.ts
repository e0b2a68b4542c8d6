import { type Change, remove, versionKeyOf } from './changes.ts';
import { kept } from './collect.ts';
import { isLive } from './lifecycle.ts';
import type { State } from './state.ts';

/** Keeps the latest stable version, and any that still runs somewhere, however old. */
export function collectHistory(state: State, jobKey: string): Change[] {
  const changes = state
    .deploymentsOf(jobKey)
    .slice(kept.deployments)
    .map((deployment) => remove('deployments', deployment.id));
  const old = state.versionsOf(jobKey).slice(kept.versions);
  if (old.length === 0) return changes;
  const needed = new Set([state.latestStable(jobKey)?.version]);
  for (const allocation of state.allocationsOf(jobKey)) if (isLive(allocation)) needed.add(allocation.jobVersion);
  const unneeded = old.filter(({ version }) => !needed.has(version));
  return [...changes, ...unneeded.map(({ version }) => remove('versions', versionKeyOf(jobKey, version)))];
}
