import { isSameData } from '@roost/shared/same-data';
import { withMembership } from '../pools/membership.ts';
import type { Applied } from '../state/changes.ts';
import { isLive } from '../state/lifecycle.ts';
import type { ClusterIdentity, JobHead, Node, Table } from '../state/records.ts';
import type { Stamped } from '../state/stamped.ts';
import type { State } from '../state/state.ts';
import type { Commit, Entry } from '../store/store.ts';
import { heldUpdates } from './pools.ts';

/**
 * The change that turns today's state into the saved one. What the operator asked for goes back in time. What is a
 * fact about today does not: the servers, the nodes, and where the jobs that have not changed since are running.
 */
export function mergeStates(today: State, saved: State, identity: ClusterIdentity, isSameCluster: boolean): Commit {
  const unchanged = [...saved.table('jobs').values()].filter(
    (head) => isSameCluster && isUnchanged(today, saved, head),
  );
  const unchangedKeys = new Set(unchanged.map(({ key }) => key));
  // A token, a session or a grant that was revoked must not come back. Another cluster's jobs do need their grants.
  const keptTables: readonly Table[] = ['servers', 'tokens', 'signOuts', ...(isSameCluster ? ['grants' as const] : [])];
  const staysAsToday = (entry: Applied): boolean =>
    keptTables.includes(entry.table) ||
    unchangedKeys.has(jobOf(entry) ?? '') ||
    // Data that has been moved since does not move back.
    (isSameCluster && entry.table === 'anchors' && today.table('anchors').has(entry.key));

  const wanted = new Map<string, Entry>();
  const want = (entry: Entry): unknown => wanted.set(nameOf(entry), entry);
  // A snapshot from before the second server has no settings for autopilot. Today's nodes refer to today's contents.
  for (const entry of today.entries()) {
    if (staysAsToday(entry) || entry.table === 'autopilot' || entry.table === 'hostContents') want(entry);
  }
  for (const entry of saved.entries()) if (!staysAsToday(entry) && !hasEndedSince(today, entry)) want(entry);
  for (const node of today.table('nodes').values()) {
    // Left in today's pool even for a moment, it could start on that pool's saved config.
    want({
      table: 'nodes',
      key: node.id,
      value: { ...node, ...withMembership(saved, withOrdersOf(saved.node(node.id), node)) },
    });
  }
  for (const entry of heldUpdates(today, saved)) want(entry);
  want({ table: 'cluster', key: 'identity', value: identity });

  const index = Math.max(today.index, saved.index) + 1;
  const deletions = today.entries().filter((entry) => !wanted.has(nameOf(entry)));
  const changed = [...wanted.values()].filter(({ table, key, value }) => {
    return !isSameData(value, today.table(table as Table).get(key));
  });
  return {
    index,
    entries: [
      ...deletions.map(({ table, key }) => ({ table, key })),
      // A new modify index makes a check-and-set from before the restore fail.
      ...changed.map(({ table, key, value }) => ({ table, key, value: { ...value, modifyIndex: index } })),
    ],
  };
}

function isUnchanged(today: State, saved: State, head: JobHead): boolean {
  const present = today.job(head.key);
  if (!present || !isSameData(unstamped(present), unstamped(head))) return false;
  return isSameData(today.currentVersion(present).job, saved.currentVersion(head).job);
}

function jobOf({ table, key, value }: Applied): string | undefined {
  if (table === 'jobs' || table === 'launches') return key;
  return table === 'versions' || table === 'allocations' || table === 'deployments' ? value?.jobKey : undefined;
}

/** An agent never starts an allocation again once it has stopped it, so the scheduler must place a new one. */
function hasEndedSince(today: State, { table, key, value }: Applied): boolean {
  if (table !== 'allocations' || !value || !isLive(value)) return false;
  const present = today.table('allocations').get(key);
  return present !== undefined && !isLive(present);
}

function withOrdersOf(saved: Node | undefined, node: Node): Node {
  return saved ? { ...node, isEligible: saved.isEligible, drain: saved.drain, labels: saved.labels } : node;
}

function unstamped({ createIndex, modifyIndex, ...rest }: Stamped): object {
  return rest;
}

function nameOf({ table, key }: Entry): string {
  return `${table}/${key}`;
}
