import { contentOf, revisionsOf, runningVersions } from '../rollout/revisions.ts';
import { type Change, remove, versionKeyOf } from './changes.ts';
import { kept } from './collect.ts';
import type { State } from './state.ts';

/**
 * Keeps one version for each revision in the history, so that scaling pushes none out, and their recent versions.
 * The latest stable version stays however old it is, and so does any that still runs somewhere.
 */
export function collectHistory(state: State, jobKey: string): Change[] {
  const changes = state
    .deploymentsOf(jobKey)
    .slice(kept.deployments)
    .map((deployment) => remove('deployments', deployment.id));
  const revisions = revisionsOf(state, jobKey);
  const listed = new Set(revisions.map(contentOf));
  const versions = state.versionsOf(jobKey);
  const recent = versions.slice(0, kept.versions).filter((version) => listed.has(contentOf(version)));
  const wanted = new Set([...revisions, ...recent, state.latestStable(jobKey)]);
  const old = versions.filter((version) => !wanted.has(version));
  if (old.length === 0) return changes;
  const running = runningVersions(state, jobKey);
  const unneeded = old.filter(({ version }) => !running.has(version));
  return [...changes, ...unneeded.map(({ version }) => remove('versions', versionKeyOf(jobKey, version)))];
}
