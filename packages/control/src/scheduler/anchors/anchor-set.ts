import type { Outlook } from '../../rollout/decision.ts';
import { type Target, targetsOf } from '../../rollout/target.ts';
import { isOccupying } from '../../state/lifecycle.ts';
import type { Allocation, Node, Obstacle } from '../../state/records.ts';
import { keepsData } from '../data.ts';
import { mismatchOf, whyClosed } from '../feasibility.ts';
import { type Occupant, occupantFor, resourcesOf, roomAmong, shortageOf } from '../room.ts';
import { anchorNamesOf, jobsNaming, recordsOf } from './members.ts';
import type { AnchorRecord } from './records.ts';

/** Anchors that must share a node because some group names more than one, with all the groups that name any of them. */
export interface AnchorSet {
  readonly namespace: string;
  /** Each anchor's volumes, as the jobs have them now. */
  readonly volumes: ReadonlyMap<string, ReadonlySet<string>>;
  readonly records: readonly AnchorRecord[];
  readonly members: readonly Target[];
  /** Of the members, and of groups that named one of the anchors when they were placed. Ended ones too. */
  readonly allocations: readonly Allocation[];
}

export function anchorSetOf({ state }: Outlook, { version, group }: Target): AnchorSet {
  const { namespace } = version.job;
  const volumes = new Map(anchorNamesOf(group).map((name) => [name, new Set<string>()]));
  const isIn = (name: string): boolean => volumes.has(name);
  let members: Target[] = [];
  for (let known = 0; known < volumes.size; ) {
    known = volumes.size;
    members = jobsNaming(state, namespace, [...volumes.keys()])
      .flatMap((head) => (head.isStopped ? [] : targetsOf(state, state.currentVersion(head))))
      .filter((target) => anchorNamesOf(target.group).some(isIn));
    for (const anchor of members.flatMap((target) => target.group.anchors ?? []))
      volumes.set(anchor.name, new Set([...(volumes.get(anchor.name) ?? []), ...anchor.volumes]));
  }
  const allocations = jobsNaming(state, namespace, [...volumes.keys()])
    .flatMap(({ key }) => [...state.allocationsOf(key)])
    .filter((each) => memberFor({ members }, each) ?? anchorNamesOf(state.groupOf(each)).some(isIn));
  return { namespace, volumes, records: recordsOf(state, namespace, volumes.keys()), members, allocations };
}

export function memberFor({ members }: Pick<AnchorSet, 'members'>, allocation: Allocation): Target | undefined {
  return members.find(({ version, group }) => version.jobKey === allocation.jobKey && group.name === allocation.group);
}

/** Data that no anchor lists, such as a sticky disk, ties the set down as well. */
export function allocationsWithData(set: AnchorSet): Allocation[] {
  return set.allocations.filter((each) => {
    const member = each.hasData ? memberFor(set, each) : undefined;
    return member && keepsData(member.group);
  });
}

export function isHeldByData(set: AnchorSet): boolean {
  return set.records.some(({ volumes }) => volumes.length > 0) || allocationsWithData(set).length > 0;
}

/** How many allocations a member needs room for. What has completed needs none. */
export function stillToRun(outlook: Outlook, member: Target): number {
  return outlook.census(member).counted.filter(({ done }) => !done).length;
}

/** Why a node cannot take the whole set, beside its other work and whatever else is `coming`. */
export function whyUnfit(
  outlook: Outlook,
  set: AnchorSet,
  node: Node,
  coming: readonly Occupant[] = [],
): Obstacle | undefined {
  const closed = whyClosed(node);
  if (closed) return closed;
  const others = outlook.state.allocationsOn(node.id).filter((each) => isOccupying(each));
  const occupants = [...others.filter((each) => !set.allocations.includes(each)), ...coming];
  for (const member of set.members) {
    const { version, group } = member;
    const count = stillToRun(outlook, member);
    if (count === 0) continue;
    const { cpuMhz, memoryMiB } = resourcesOf(group);
    const occupantOf = (amount: number): Occupant => ({
      ...occupantFor(node, member, `${version.jobKey}/${group.name}`),
      resources: { cpuMhz: cpuMhz * amount, memoryMiB: memoryMiB * amount },
    });
    const room = roomAmong(node, count > 1 ? [...occupants, occupantOf(count - 1)] : occupants);
    const obstacle = mismatchOf(node, version.job, group) ?? shortageOf(room, group);
    if (obstacle) {
      const subject = `group "${group.name}" of the job ${version.jobKey}`;
      return { ...obstacle, reason: `it cannot take all of ${nameOf(set)}: for ${subject}, ${obstacle.reason}` };
    }
    occupants.push(occupantOf(count));
  }
  return undefined;
}

export function nameOf({ volumes }: AnchorSet): string {
  return listOf('anchor', [...volumes.keys()]);
}

/** `the volumes "a", "b"`. */
export function listOf(noun: string, names: readonly string[]): string {
  const quoted = names.toSorted().map((name) => JSON.stringify(name));
  return `the ${noun}${names.length === 1 ? '' : 's'} ${quoted.join(', ')}`;
}
