import { expect, test } from 'vitest';
import { keptImagesOf } from './kept-images.ts';

test('a node keeps the last stable image and the one before its own, even after scaling', () => {
  const versions = ['a:1', 'a:2', 'a:3', 'a:4', 'a:5', 'a:5'].map((image, version) => ({
    version,
    isStable: version < 2,
    digests: version === 1 ? { [image]: 'sha256:2' } : {},
    job: { groups: [{ tasks: [{ config: { driver: 'docker', image } }] }] },
  }));
  expect(keptImagesOf({ versionsOf: () => versions.toReversed() }, versions[5])).toEqual([
    'a:5',
    'a:4',
    'a:2@sha256:2',
  ]);
});
