import { describeMissingConsent, isGranted } from '@roost/shared/consent';
import { compareVersions } from '@roost/shared/upgrade';
import { roostVersion } from '@roost/shared/version';
import type { Node } from '../state/records.ts';
import { hashOn } from './member.ts';
import type { PoolCourse, Program, Rendering } from './records.ts';
import { emptyHash } from './render.ts';

/** What a pool wants of each of its nodes. */
export interface Target {
  /** Of the rendered config. */
  readonly hash: string;
  readonly hostHash: string;
  /** The oldest Roost that will do. */
  readonly program?: Program;
  /** The versions of Roost that a rollback takes back. */
  readonly undoneVersions: readonly string[];
}

export function targetOf(course?: Pick<PoolCourse, 'history' | 'targetHash'>): Target {
  const { history = [], targetHash: hash = emptyHash } = course ?? {};
  const at = history.findIndex((each) => each.hash === hash);
  const { program, hostHash = hash } = history[at]?.upgrade ?? {};
  const later = history.slice(0, Math.max(0, at)).flatMap(({ upgrade }) => upgrade?.program.version ?? []);
  const undoneVersions = later.filter((version) => !program || compareVersions(version, program.version) > 0);
  return { hash, hostHash, program, undoneVersions };
}

export function hostHashOf({ hash, upgrade }: Rendering): string {
  return upgrade?.hostHash ?? hash;
}

export function hasReached(node: Node, target: Target): boolean {
  return hashOn(node) === target.hostHash && versionDue(node, target) === undefined;
}

/** The rendered config that a node has: the target, or else the newest that it measures up to. */
export function renderedOn(node: Node, course: PoolCourse | undefined): string {
  const target = targetOf(course);
  if (hasReached(node, target)) return target.hash;
  const isMet = (each: Rendering): boolean =>
    hostHashOf(each) === hashOn(node) &&
    (!each.upgrade || compareVersions(node.agentVersion, each.upgrade.program.version) >= 0);
  return course?.history.find(isMet)?.hash ?? hashOn(node);
}

/**
 * The version that the node's agent must change to, if any. Only a rollback leads to an older one, and only on a node
 * that has kept one, so never where the running one was installed by hand.
 */
export function versionDue({ agentVersion, program }: Node, target: Target): string | undefined {
  const least = target.program?.version;
  if (least !== undefined && compareVersions(agentVersion, least) < 0) return least;
  if (!target.undoneVersions.includes(agentVersion)) return undefined;
  const earlier = (program?.keptVersions ?? [])
    .filter((kept) => compareVersions(kept, agentVersion) < 0 && !target.undoneVersions.includes(kept))
    .sort(compareVersions)
    .at(-1);
  return earlier !== undefined && least !== undefined && compareVersions(earlier, least) < 0 ? least : earlier;
}

/** The version for the node's next attempt. An upgrade comes first, except on a host that a failed update has drained. */
export function versionNext(node: Node, target: Target): string | undefined {
  return node.update && !node.update.upgrade ? undefined : versionDue(node, target);
}

/** Why the node's agent could not carry out its next attempt, as a clause. */
export function whyUnable(node: Node, target: Target): string | undefined {
  const version = versionNext(node, target);
  if (version === undefined)
    return node.consents.includes('host_updates') ? undefined : describeMissingConsent('host_updates');
  if (!node.program) return `its agent cannot replace itself; install Roost ${version} there by hand`;
  if (!isGranted('upgrades', node.consents)) return describeMissingConsent('upgrades');
  if (version === roostVersion || node.program.keptVersions.includes(version)) return undefined;
  return `it needs Roost ${version}, and the server has only ${roostVersion}; ask for that with "roost pool upgrade", or install ${version} there by hand`;
}
