import { sampleReport } from '@roost/shared/testing/sample-frames';
import { expect, test } from 'vitest';
import { CommonParts, mostCommonParts } from './common-parts.ts';

const reportWith = (digest: string) => structuredClone({ ...sampleReport('id'), digests: { 'app:1': digest } });

test('reports that agree share their parts, and each still says what it said', () => {
  const parts = new CommonParts();
  const sent = ['sha256:a', 'sha256:b', 'sha256:a'].map(reportWith);
  const [first, other, second] = sent.map((report) => parts.shareIn(structuredClone(report)));
  expect([first, other, second]).toStrictEqual(sent);
  expect(second.digests).toBe(first.digests);
  expect(other.checks).toBe(first.checks);
});

test('an agent cannot make the server keep more parts, or longer ones, than the limits', () => {
  const parts = new CommonParts();
  const digestsOf = (digest: string) => parts.shareIn(reportWith(digest)).digests;
  expect(digestsOf('x'.repeat(600))).not.toBe(digestsOf('x'.repeat(600)));
  const early = digestsOf('early');
  for (let at = 0; at < mostCommonParts; at++) digestsOf(`sha256:${at}`);
  expect(digestsOf('early')).not.toBe(early);
});
