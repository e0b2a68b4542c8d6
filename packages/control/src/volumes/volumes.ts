import { isVolumeName, type NodeVolume } from '@roost/shared/volume';
import { anchorsIn, forgetAnchor, moveAnchor } from '../scheduler/anchors/commands.ts';
import { hasVolume, volumesMountedBy } from '../scheduler/data.ts';
import { isOccupying } from '../state/lifecycle.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';

/** The keys of the jobs that run, or are about to, with this volume on the node. */
export function usersOf(state: State, nodeId: string, name: string): string[] {
  const users = state.allocationsOn(nodeId).filter((allocation) => {
    const group = isOccupying(allocation) ? state.groupOf(allocation) : undefined;
    return group?.tasks.flatMap(volumesMountedBy).some((volume) => volume.name === name);
  });
  return [...new Set(users.map(({ jobKey }) => jobKey))].sort();
}

/** As some node has it, or else as some job mounts it. */
export function knownKindOf(state: State, name: string): NodeVolume['kind'] | undefined {
  const onNodes = [...state.table('nodes').values()].flatMap(({ volumes = [] }) => volumes);
  const inJobs = [...state.table('jobs').values()].flatMap((head) =>
    state.currentVersion(head).job.groups.flatMap(({ tasks }) => tasks.flatMap(volumesMountedBy)),
  );
  return [...inJobs, ...onNodes].find((volume) => volume.name === name)?.kind;
}

/** Moves each anchor whose volumes have now all been copied to the node. Says what it did, or why it did not. */
export function followImport(transaction: Transaction, nodeId: string, name: string): string[] {
  const { state } = transaction;
  const anchors = anchorsIn(state).filter((anchor) => anchor.nodeId !== nodeId && anchor.volumes.includes(name));
  return anchors.map((anchor) => {
    const [from, to] = [anchor.nodeId, nodeId].map((id) => state.node(id)?.name ?? 'a purged node');
    const isNeeded = (volume: string): boolean =>
      isVolumeName(volume) && (!state.node(anchor.nodeId) || hasVolume(state.node(anchor.nodeId), volume));
    const missing = anchor.volumes.filter((volume) => isNeeded(volume) && !hasVolume(state.node(nodeId), volume));
    if (missing.length > 0) return `${anchor.name} stays on ${from} until ${to} also has: ${missing.join(', ')}.`;
    const isUp = state.node(anchor.nodeId)?.status === 'ready';
    const [user] = isUp ? anchor.volumes.flatMap((volume) => usersOf(state, anchor.nodeId, volume)) : [];
    if (user)
      return `${anchor.name} stays on ${from}, where ${user} still runs. To move it, stop that job before you export.`;
    moveAnchor(transaction, anchor.namespace, anchor.name, nodeId);
    const hostPaths = anchor.volumes.filter((volume) => !isVolumeName(volume));
    const byHand =
      hostPaths.length > 0 ? ` Copy these host paths yourself before you start it: ${hostPaths.join(', ')}.` : '';
    return `${anchor.name} runs on ${to} from now on. The copy on ${from} is no longer used.${byHand}`;
  });
}

/** Frees each anchor whose last volume this was. */
export function followDelete(transaction: Transaction, nodeId: string, name: string): string[] {
  const { state } = transaction;
  const emptied = anchorsIn(state).filter(
    (anchor) =>
      anchor.nodeId === nodeId &&
      anchor.volumes.includes(name) &&
      !anchor.volumes.some((volume) => hasVolume(state.node(nodeId), volume)),
  );
  for (const anchor of emptied) forgetAnchor(transaction, anchor.namespace, anchor.name);
  return emptied.map((anchor) => `${anchor.name} has no data there any more, and may next run on any node.`);
}
