import type { Resource } from '@roost/jobspec/bundle';
import { anchorOfClaim } from '@roost/shared/claim';
import { type Notice, RoostError } from '@roost/shared/errors';
import { type Anchor, type Job, jobKeyOf } from '@roost/shared/job';
import { shellWord, someOf } from '@roost/shared/words';
import { requireNode } from '../commands/nodes.ts';
import { anchorsIn, moveAnchor } from '../scheduler/anchors/commands.ts';
import { hasVolume } from '../scheduler/data.ts';
import { isLive } from '../state/lifecycle.ts';
import { keysIn } from '../state/namespaced.ts';
import type { Node } from '../state/records.ts';
import type { ResourceName } from '../state/resource-records.ts';
import { scopedKeyOf } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { locationOf } from './resources.ts';

/** Puts the anchors of these jobs on a node, unless that would leave data behind. */
export function anchorOn(transaction: Transaction, resources: readonly Resource[], nodeId: string): void {
  const target = requireNode(transaction, nodeId);
  const jobs = resources.flatMap((resource) => (resource.type === 'job' ? [resource.job] : []));
  if (jobs.every((job) => anchorsOf(job).length === 0)) {
    throw new RoostError('invalid', 'Nothing in these files is tied to one node, so a node cannot be chosen for it.', {
      hint: '-node is for a Compose project, or for pods with a claim. Place others with a nodeSelector or a constraint.',
    });
  }
  for (const job of jobs) {
    for (const anchor of anchorsOf(job)) {
      refuseToLeaveData(transaction.state, job, anchor, target);
      moveAnchor(transaction, job.namespace, anchor.name, nodeId);
    }
  }
}

/** Each once, with the volumes of all the groups that name it. */
export function anchorsOf(job: Job): Anchor[] {
  const named = job.groups.flatMap((group) => group.anchors ?? []);
  return [...new Set(named.map(({ name }) => name))].map((name) => ({
    name,
    volumes: [...new Set(named.flatMap((each) => (each.name === name ? each.volumes : [])))],
  }));
}

function refuseToLeaveData(state: State, job: Job, anchor: Anchor, target: Node): void {
  const known = state.table('anchors').get(scopedKeyOf(job.namespace, anchor.name));
  if (known?.nodeId === target.id) return;
  const home = known?.volumes.length ? state.node(known.nodeId) : undefined;
  const holder = home && mayHold(state, home, job, known?.volumes ?? []) ? home : strayHolder(state, anchor, target);
  if (!holder) return;
  const all = known?.volumes.length ? known.volumes : anchor.volumes;
  const listed = volumesOn(holder, all);
  const volumes = listed.length > 0 ? listed : all;
  const [from, to] = [holder.name, target.name];
  const moves = volumes.map(shellWord).map((volume) => {
    return `  roost volume export -node ${shellWord(from)} ${volume} - | roost volume import -node ${shellWord(to)} ${volume} -`;
  });
  const message = `Cannot put ${JSON.stringify(job.id)} on ${to}: its data is on ${from}, in ${someOf(volumes, 5)}.`;
  const hint = ['To move it, stop what uses it, copy each volume, and apply again:', ...moves].join('\n');
  throw new RoostError('conflict', message, { hint });
}

/** Only a node that is there to say so, and that runs nothing of the job's, is known to have no data. */
function mayHold(state: State, node: Node, job: Job, volumes: readonly string[]): boolean {
  if (node.status !== 'ready' || !node.volumes || volumesOn(node, volumes).length > 0) return true;
  return state.allocationsWithin(jobKeyOf(job.namespace, job.id), new Set([node.id])).some(isLive);
}

/** A node with volumes that Compose made and that no anchor has taken, when the target has none of them. */
function strayHolder(state: State, { volumes }: Anchor, target: Node): Node | undefined {
  if (volumesOn(target, volumes).length > 0) return undefined;
  const isTaken = (node: Node): boolean =>
    anchorsIn(state).some((each) => each.nodeId === node.id && each.volumes.some((name) => volumes.includes(name)));
  return [...state.table('nodes').values()].find((node) => volumesOn(node, volumes).length > 0 && !isTaken(node));
}

function volumesOn(node: Node, volumes: readonly string[]): string[] {
  return volumes.filter((volume) => hasVolume(node, volume));
}

/** Says which volumes outlive these resources. Ask before they are removed. */
export function keptVolumeNotices(state: State, resources: readonly ResourceName[]): Notice[] {
  const keys = new Set(resources.flatMap((resource) => anchorKeysOf(state, resource)));
  return [...keys].flatMap((key) => {
    const anchor = state.table('anchors').get(key);
    if (!anchor?.volumes.length) return [];
    const node = state.node(anchor.nodeId)?.name ?? anchor.nodeId;
    return {
      message: `No volume is deleted: ${someOf(anchor.volumes, 10)} on ${node} ${anchor.volumes.length > 1 ? 'are' : 'is'} kept.`,
      hint: 'The next apply uses the data again. To remove it: roost volume delete NAME',
    };
  });
}

function anchorKeysOf(state: State, resource: ResourceName): string[] {
  const { table, key } = locationOf(resource);
  if (table === 'claims') return [scopedKeyOf(resource.namespace, anchorOfClaim(resource.name))];
  const jobKeys = table === 'namespaces' ? keysIn(state, 'jobs', key) : table === 'jobs' ? [key] : [];
  return jobKeys.flatMap((jobKey) => {
    const head = state.job(jobKey);
    const job = head && state.currentVersion(head).job;
    return job ? anchorsOf(job).map(({ name }) => scopedKeyOf(job.namespace, name)) : [];
  });
}
