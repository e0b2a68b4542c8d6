import { expect, test } from 'vitest';
import { jobFromNomad } from './from-nomad.ts';
import { busyChanges, sampleModel } from './testing/sample-job.ts';
import { jobToNomad } from './to-nomad.ts';

test.each([
  ['every field', busyChanges],
  [
    'a service job',
    { job: { Type: 'service', Reschedule: { Attempts: 0, Unlimited: false } }, group: { Scaling: { Min: 2 } } },
  ],
  ['a batch job', { job: { Type: 'batch' }, task: { Driver: 'raw_exec', Config: { command: 'true', work_dir: '/' } } }],
  ['a sysbatch job', { job: { Type: 'sysbatch' }, group: { Count: 0 } }],
  ['a long deadline', { job: { Update: { ProgressDeadline: 8760 * 3600e9 + 1e6 } } }],
])('what job inspect prints can be submitted again unchanged: %s', (_, changes) => {
  const job = sampleModel(changes);
  expect(jobFromNomad(JSON.parse(JSON.stringify(jobToNomad(job)))).job).toStrictEqual(job);
});

test('kept fields return to their places, and leave the job as it was', () => {
  const job = sampleModel(busyChanges);
  const before = structuredClone(job);
  expect(jobToNomad(job)).toMatchObject({
    UI: { Description: 'Hello' },
    Update: { Stagger: 5e9, Canary: 30 },
    TaskGroups: [{ Services: [{ Tags: ['a'], Provider: 'nomad' }], Tasks: [{ Config: { oom_score_adj: 5 } }] }],
  });
  expect(job).toEqual(before);
});
