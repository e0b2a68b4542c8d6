import { type Consent, consentsNeededBy, describeMissingConsent, isGranted } from '@roost/shared/consent';
import type { DriverName } from '@roost/shared/driver-config';
import type { Constraint, Group, Job } from '@roost/shared/job';
import { matchesGlob } from '../glob.ts';
import { isCordoned, poolOf } from '../pools/member.ts';
import { isDraining } from '../state/lifecycle.ts';
import type { Node, Obstacle } from '../state/records.ts';
import { describeConstraint, meetsConstraint, resolveOperand } from './constraints.ts';
import { missingOfferOn } from './host-offers.ts';

/** Why a group cannot run on a node, whatever else runs there. */
export function mismatchOf(node: Node, job: Job, group: Group, index?: number): Obstacle | undefined {
  if (!matchesAny(node.datacenter, job.datacenters)) {
    const reason = `it is in the datacenter "${node.datacenter}", and the job asks for ${job.datacenters.join(', ')}`;
    return { kind: 'datacenter', reason };
  }
  if (job.nodePool !== 'all' && job.nodePool !== poolOf(node) && job.nodePool !== node.labelPool?.parent) {
    return { kind: 'pool', reason: `it is in the pool "${poolOf(node)}", and the job asks for "${job.nodePool}"` };
  }
  const needs = needsOf(job, group);
  for (const consent of needs.consents) {
    if (!isGranted(consent, node.consents)) return { kind: 'consent', reason: describeMissingConsent(consent) };
  }
  // Drivers come before constraints: while an engine is down its attributes are gone too, and that must evict nothing.
  for (const name of needs.drivers) {
    const driver = node.drivers[name];
    if (driver?.isHealthy) continue;
    const detail = driver?.description ? `: ${driver.description}` : '';
    return {
      kind: 'driver',
      reason: `its ${name} driver is ${driver?.isDetected ? 'unhealthy' : 'not available'}${detail}`,
    };
  }
  for (const constraint of needs.constraints) {
    if (meetsConstraint(node, constraint)) continue;
    const value = resolveOperand(node, constraint.attribute);
    const found = value === undefined ? 'it has no such value' : `its value is "${value}"`;
    return { kind: 'constraint', reason: `it fails the constraint ${describeConstraint(constraint)} (${found})` };
  }
  return missingOfferOn(node, group, index);
}

/** A driver that is down may come back, so it moves nothing that runs already. */
export function evicts(mismatch: Obstacle | undefined): boolean {
  return mismatch !== undefined && mismatch.kind !== 'driver';
}

/** Why a node takes no new work of any kind. */
export function whyClosed(node: Node): Obstacle | undefined {
  if (node.status === 'down') return down;
  if (node.awaited) return awaited;
  if (isCordoned(node)) return cordoned;
  if (node.isEligible) return undefined;
  return isDraining(node) ? draining : ineligible;
}

const down: Obstacle = { kind: 'down', reason: 'it is down' };
const awaited: Obstacle = { kind: 'down', reason: 'it is disconnected' };
const cordoned: Obstacle = { kind: 'ineligible', reason: 'it is cordoned for a host update' };
const draining: Obstacle = { kind: 'ineligible', reason: 'it is being drained' };
const ineligible: Obstacle = { kind: 'ineligible', reason: 'it is marked ineligible for new work' };

interface Needs {
  readonly drivers: readonly DriverName[];
  readonly consents: readonly Consent[];
  readonly constraints: readonly Constraint[];
}

const needsByGroup = new WeakMap<Group, Needs & { readonly job: Job }>();

function needsOf(job: Job, group: Group): Needs {
  let needs = needsByGroup.get(group);
  if (needs?.job !== job) {
    needs = {
      job,
      drivers: [...new Set(group.tasks.map(({ config }) => config.driver))],
      consents: [...new Set(group.tasks.flatMap(({ config }) => consentsNeededBy(config)))],
      constraints: [...job.constraints, ...group.constraints, ...group.tasks.flatMap((task) => task.constraints)],
    };
    needsByGroup.set(group, needs);
  }
  return needs;
}

function matchesAny(text: string, patterns: readonly string[]): boolean {
  for (const pattern of patterns) if (pattern === '*' || pattern === text || matchesGlob(pattern, text)) return true;
  return false;
}
