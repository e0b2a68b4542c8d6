import type { DockerConfig } from '@roost/shared/driver-config';
import { jobKeyOf } from '@roost/shared/job';
import { type Change, putJob, putVersion } from '../state/changes.ts';
import type { JobHead, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { contentOf } from './revisions.ts';
import { haveSameContainers } from './sameness.ts';

interface NewVersion extends Pick<JobVersion, 'job' | 'source' | 'changeCause'> {
  readonly pulls: boolean;
}

export function nextVersion(state: State, { job, source, changeCause, pulls }: NewVersion, nowMs: number): Change[] {
  const jobKey = jobKeyOf(job.namespace, job.id);
  const head = state.job(jobKey);
  const current = head && state.currentVersion(head);
  const version = head ? head.version + 1 : 0;
  const pulledAtVersion = pulls ? version : current?.pulledAtVersion;
  const earlier = pulls ? [] : [state.latestStable(jobKey), current].filter((each) => each !== undefined);
  const digests = inheritDigests({ job, pulledAtVersion }, earlier);
  const sibling = current && contentOf(current) === contentOf({ job, pulledAtVersion }) ? current : undefined;
  const revision = sibling?.revision ?? (current?.revision ?? 0) + 1;
  return [
    putVersion({
      jobKey,
      version,
      revision,
      job,
      source,
      changeCause: changeCause ?? sibling?.changeCause,
      submittedAtMs: nowMs,
      isStable: false,
      digests,
      pulledAtVersion,
    }),
    putJob({ createdAtMs: nowMs, ...head, key: jobKey, version, revision, isStopped: false }),
  ];
}

/** An earlier version under a new number, with the digests that it had. Its content becomes the newest revision. */
export function resubmit(head: JobHead, earlier: JobVersion, nowMs: number): Change[] {
  const version = head.version + 1;
  // A head that was stored without a revision had one for each version.
  const latest = head.revision ?? head.version + 1;
  const revision = earlier.revision === latest ? latest : latest + 1;
  return [
    putVersion({ ...earlier, version, revision, submittedAtMs: nowMs, isStable: false }),
    putJob({ ...head, version, revision, isStopped: false }),
  ];
}

/**
 * An image keeps its digest from version to version, or a node with a stale tag would step back to older bytes.
 * Only `:latest` and `force_pull` are resolved again, and only when their containers are replaced anyway.
 */
function inheritDigests(
  next: Pick<JobVersion, 'job' | 'pulledAtVersion'>,
  earlier: readonly JobVersion[],
): JobVersion['digests'] {
  const digests = new Map<string, string>();
  for (const version of earlier) {
    if (version.pulledAtVersion !== next.pulledAtVersion) continue;
    for (const group of next.job.groups) {
      const isUnchanged = haveSameContainers(version, next, group.name);
      for (const { config } of group.tasks) {
        if (config.driver !== 'docker' || (isFloating(config) && !isUnchanged)) continue;
        for (const [image, digest] of Object.entries(version.digests)) {
          if (mayResolveTo(config.image, image)) digests.set(image, digest);
        }
      }
    }
  }
  return Object.fromEntries(digests);
}

function isFloating({ image, forcePull }: DockerConfig): boolean {
  const name = image.slice(image.lastIndexOf('/') + 1);
  return forcePull === true || name.endsWith(':latest') || !name.includes(':');
}

/** An image with a runtime name in it, such as `app:1-${attr.cpu.arch}`, has a digest for each of its values. */
function mayResolveTo(written: string, image: string): boolean {
  const start = written.indexOf('${');
  if (start < 0) return written === image;
  return image.startsWith(written.slice(0, start)) && image.endsWith(written.slice(written.lastIndexOf('}') + 1));
}
