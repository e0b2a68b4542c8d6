import { RoostError } from '@roost/shared/errors';
import { type Group, type Job, jobKeyOf } from '@roost/shared/job';
import { maxAgentFrameBytes, maxServerFrameBytes } from '@roost/shared/protocol';
import { isLive } from '../state/lifecycle.ts';
import type { Allocation } from '../state/records.ts';
import type { State } from '../state/state.ts';

export const maxInstancesPerJob = 100_000;
/** An agent repeats them in each report, which must fit in one frame. */
export const maxServicesBytes = maxAgentFrameBytes / 2;
/** The ids, keys and numbers around the group in an assignment come to at least this. */
const assignmentBytes = 250;

/** Refuses a job whose parts are each within their limits, but whose whole could not be run. */
export function checkJobSize(job: Job): void {
  const name = JSON.stringify(job.id);
  const instances = job.groups.reduce((sum, { count }) => sum + count, 0);
  if (instances > maxInstancesPerJob) {
    const message = `The counts of ${name} add up to ${instances}, over the limit of ${maxInstancesPerJob}.`;
    throw new RoostError('too-large', message, { hint: 'Lower them, or split the job.' });
  }
  for (const group of job.groups) {
    const services = [group, ...group.tasks].flatMap((owner) => owner.services);
    const bytes = sizeOf(
      services.map(({ name, tags, meta, canaryTags, canaryMeta }) => [name, tags, meta, canaryTags, canaryMeta]),
    );
    if (bytes <= maxServicesBytes) continue;
    const subject = `The services of the group ${JSON.stringify(group.name)} in ${name}`;
    throw new RoostError(
      'too-large',
      `${subject} come to ${bytes} bytes, over the limit of ${maxServicesBytes / 1024} KiB.`,
      {
        hint: 'Give them fewer tags and less meta, or split the group.',
      },
    );
  }
}

/** What a job adds to each node's desired set once its allocations there have this version, short of variables. */
export function sharesOf(state: State, job: Job): Map<string, number> {
  const shares = new Map<string, number>();
  for (const allocation of state.allocationsOf(jobKeyOf(job.namespace, job.id))) {
    const { nodeId } = allocation;
    if (isLive(allocation)) shares.set(nodeId, (shares.get(nodeId) ?? 0) + bytesFor(job, allocation));
  }
  return shares;
}

/** Refuses a job that, as it is now placed, makes a node's desired set too large to send. One that shrinks passes. */
export function checkShares(state: State, job: Job, before: ReadonlyMap<string, number> | undefined): void {
  const jobKey = jobKeyOf(job.namespace, job.id);
  for (const [nodeId, share] of sharesOf(state, job)) {
    if (share <= (before?.get(nodeId) ?? 0)) continue;
    let bytes = share;
    for (const other of state.allocationsOn(nodeId)) {
      const version = other.jobKey !== jobKey && isLive(other) && state.version(other.jobKey, other.jobVersion);
      if (version) bytes += bytesFor(version.job, other);
    }
    if (bytes <= maxServerFrameBytes) continue;
    const [size, limit] = [bytes, maxServerFrameBytes].map((each) => Math.ceil(each / 1024 / 1024));
    const subject = `With ${JSON.stringify(job.id)}, the allocations on ${state.node(nodeId)?.name ?? nodeId}`;
    throw new RoostError(
      'too-large',
      `${subject} would come to ${size} MiB, over the limit of ${limit} MiB for one node.`,
      {
        hint: 'Each carries its whole group. Lower the count, add nodes, or move large templates and files into the image.',
      },
    );
  }
}

const sizes = new WeakMap<Group, number>();

function bytesFor(job: Job, allocation: Allocation): number {
  const group = job.groups.find(({ name }) => name === allocation.group);
  if (!group) return 0;
  const bytes = sizes.get(group) ?? assignmentBytes + sizeOf([group, job.meta]);
  sizes.set(group, bytes);
  return bytes;
}

function sizeOf(data: unknown): number {
  return Buffer.byteLength(JSON.stringify(data));
}
