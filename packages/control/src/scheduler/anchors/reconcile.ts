import { isSystem } from '@roost/shared/job';
import { isReadyToStart, stopAllocation } from '../../rollout/allocations.ts';
import { type Context, type Decision, firstOf, type Outlook } from '../../rollout/decision.ts';
import { type Target, targetsOf } from '../../rollout/target.ts';
import { isLive } from '../../state/lifecycle.ts';
import type { Allocation, JobVersion } from '../../state/records.ts';
import { type AnchorSet, anchorSetOf, memberFor, nameOf } from './anchor-set.ts';
import { chooseHome, mayLeaveAtMs } from './choice.ts';
import { anchorNamesOf, isAnchored, namesIn, recordsOf } from './members.ts';
import { putAnchor } from './records.ts';

/** Gives a job's anchors their nodes, and stops what runs elsewhere. The scheduler does the placing and starting. */
export function reconcileAnchors(outlook: Outlook, version: JobVersion, context: Context): Decision {
  if (namesIn(version.job).length === 0 || isSystem(version.job.type)) return { changes: [] };
  const sets = anchorSetsOf(
    outlook,
    targetsOf(outlook.state, version).filter((target) => isAnchored(target.group) && !isAtRest(outlook, target)),
  );
  return firstOf(
    sets.flatMap((set) => [
      (): Decision => recordHome(outlook, set, version.jobKey, context),
      (): Decision => stopStrays(outlook, set, context),
    ]),
  );
}

export function anchorSetsOf(outlook: Outlook, targets: readonly Target[]): AnchorSet[] {
  const sets: AnchorSet[] = [];
  for (const target of targets) {
    const [name] = anchorNamesOf(target.group);
    if (name !== undefined && !sets.some(({ volumes }) => volumes.has(name))) sets.push(anchorSetOf(outlook, target));
  }
  return sets;
}

/** Spares most reconciliations the search for the other jobs of the set. */
function isAtRest(outlook: Outlook, target: Target): boolean {
  const isRecorded = target.group.anchors?.every(({ name, volumes }) => {
    const [record] = recordsOf(outlook.state, target.version.job.namespace, [name]);
    return record && volumes.every((volume) => record.volumes.includes(volume));
  });
  return isRecorded === true && !outlook.census(target).dependsOnRoom();
}

function recordHome(outlook: Outlook, set: AnchorSet, jobKey: string, { nowMs }: Context): Decision {
  const choice = chooseHome(outlook, set);
  if (choice.kind !== 'node') return { changes: [] };
  const { nodeId } = choice;
  const atMs = set.records.some((record) => record.nodeId !== nodeId) ? mayLeaveAtMs(outlook.state, set) : 0;
  if (atMs > nowMs) return { changes: [], wakes: [{ jobKey, scope: 'none', atMs }] };
  const changes = [...set.volumes].flatMap(([name, named]) => {
    const known = set.records.find((record) => record.name === name);
    const volumes = [...new Set([...(known?.volumes ?? []), ...named])];
    const stays = known?.nodeId === nodeId;
    if (stays && volumes.length === known.volumes.length) return [];
    return putAnchor({ namespace: set.namespace, name, nodeId, volumes, basis: stays ? known.basis : choice.basis });
  });
  return { changes };
}

/** What serves on the former node stops all at once, when every replacement has been prepared. */
function stopStrays(outlook: Outlook, set: AnchorSet, { nowMs }: Context): Decision {
  const { state } = outlook;
  const reason = `${nameOf(set)} moved to another node`;
  const strays = set.allocations.filter((each) => isLive(each) && isAstray(outlook, set, each));
  const isDown = ({ nodeId }: Allocation): boolean => state.node(nodeId)?.status !== 'ready';
  const serving = strays.filter((each) => each.wasStarted && !isDown(each));
  const isPrepared = serving.every((each) => isReplaceable(outlook, set, each));
  const going = strays.filter((each) => (serving.includes(each) ? isPrepared : isMovable(outlook, set, each)));
  return { changes: going.map((each) => stopAllocation(each, reason, nowMs, isDown(each) ? { isLost: true } : {})) };
}

function isAstray(outlook: Outlook, set: AnchorSet, allocation: Allocation): boolean {
  const member = memberFor(set, allocation);
  if (member && outlook.census(member).judge.isStray(allocation)) return true;
  const names = anchorNamesOf(outlook.state.groupOf(allocation));
  return recordsOf(outlook.state, set.namespace, names).some(({ nodeId }) => nodeId !== allocation.nodeId);
}

/** It is not, with data of its own or with anchors that disagree. */
function isMovable(outlook: Outlook, set: AnchorSet, allocation: Allocation): boolean {
  const member = memberFor(set, allocation);
  return !member || outlook.census(member).judge.isStray(allocation);
}

function isReplaceable(outlook: Outlook, set: AnchorSet, allocation: Allocation): boolean {
  const member = memberFor(set, allocation);
  if (!isMovable(outlook, set, allocation)) return false;
  const instance = member && outlook.census(member).counted.find(({ index }) => index === allocation.index);
  if (!instance || instance.done) return true;
  const heir = instance.holder ?? instance.canary;
  return heir !== undefined && (heir.wasStarted === true || isReadyToStart(outlook.state, heir));
}
