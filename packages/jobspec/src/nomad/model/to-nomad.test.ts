import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readManifests } from '../../kubernetes/read-manifests.ts';
import { readJobFile } from '../file/read-job-file.ts';
import { jobFromNomad } from './from-nomad.ts';
import { arbitraryJob } from './testing/arbitrary-job.ts';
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

test('any job is the same after a trip through JSON, by the API or in a file', () => {
  const property = fc.property(arbitraryJob, (job) => {
    const text = JSON.stringify(jobToNomad(job));
    const file = readJobFile({ file: 'job.json', text });
    expect(file.notices).toEqual([]);
    // Unlike toStrictEqual, this is not misled by a user's key "constructor".
    deepStrictEqual(jobFromNomad(JSON.parse(text)).job, job);
    deepStrictEqual(jobFromNomad(file.job).job, job);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a job made from a manifest is the same after the trip', () => {
  const text = `
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      nodeSelector: { node-role.kubernetes.io/worker: "" }
      initContainers: [{ name: init, image: busybox, command: [sh, -c, "echo \${HOME} $(A)"] }]
      containers:
        - name: web
          image: busybox
          env: [{ name: A, value: "" }, { name: B, valueFrom: { secretKeyRef: { name: s, key: k } } }]
          ports: [{ containerPort: 80 }, { containerPort: 53, hostPort: 53 }, { containerPort: 53, hostPort: 53, protocol: UDP }]
          resources: { requests: { memory: 4Mi }, limits: { memory: 8Mi, cpu: 250m } }
          readinessProbe: { httpGet: { port: 80, httpHeaders: [{ name: Host, value: a }, { name: Accept, value: b }] } }
          livenessProbe: { exec: { command: ["true"] } }
`;
  const [{ job }] = readManifests([{ file: 'web.yaml', text }], {}).resources;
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
