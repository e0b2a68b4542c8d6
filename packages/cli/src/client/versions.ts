import { RoostError } from '@roost/shared/errors';
import type { WireJob } from '@roost/shared/wire/job';

export function indexOfVersion(versions: readonly WireJob[], version: number): number {
  const index = versions.findIndex((each) => each.Version === version);
  if (index >= 0) return index;
  throw new RoostError('not-found', `This job has no version ${version}.`, {
    hint: `The versions that are kept are ${versions.map((each) => each.Version).join(', ')}.`,
  });
}
