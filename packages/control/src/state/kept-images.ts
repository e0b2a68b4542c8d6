import { ownValue } from '@roost/shared/data';
import type { JobVersion } from './records.ts';
import type { State } from './state.ts';

/** The images of this version of a job, and of those that it could be reverted to: the one before, and the last stable. */
export function keptImagesOf(state: Pick<State, 'versionsOf'>, own: JobVersion): string[] {
  const versions = state.versionsOf(own.jobKey);
  const earlier = versions.filter(({ version }) => version < own.version);
  const names = String(imagesOf(own));
  const kept = [
    own,
    earlier[0],
    // Scaling makes a version too, and must not cost the way back.
    earlier.find((version) => String(imagesOf(version)) !== names),
    earlier.find(({ isStable }) => isStable),
    versions.find(({ isStable }) => isStable),
  ];
  return [...new Set(kept.flatMap((version) => (version ? imagesOf(version) : [])))];
}

const imagesByVersion = new WeakMap<JobVersion, readonly string[]>();

/** Asked for each allocation in each desired set. */
function imagesOf(version: JobVersion): readonly string[] {
  const images = imagesByVersion.get(version) ?? findImagesOf(version);
  imagesByVersion.set(version, images);
  return images;
}

/** The digests know an image by its name after interpolation, which the job does not. */
function findImagesOf({ job, digests }: JobVersion): string[] {
  const tasks = job.groups.flatMap((group) => group.tasks);
  const written = tasks.flatMap(({ config }) => (config.driver === 'docker' ? [config.image] : []));
  return [...new Set([...written, ...Object.keys(digests)])].sort().map((image) => {
    const digest = ownValue(digests, image);
    return digest && !image.includes('@') ? `${image}@${digest}` : image;
  });
}
