import { randomUUID } from 'node:crypto';
import type { AllocationReport } from '@roost/shared/allocation';
import { maxAgentFrameBytes } from '@roost/shared/protocol';
import { expect, test } from 'vitest';
import { inFrames } from './report-frames.ts';

function report(checks: number): AllocationReport {
  const check = { name: 'c', service: 's', status: 'failing', output: 'é'.repeat(2000) } as const;
  const basics = { phase: 'running', digests: {}, isPassing: false, tasks: [] } as const;
  return { id: randomUUID(), ...basics, checks: Array(checks).fill(check) };
}

test('every report is sent, in frames that the server accepts', () => {
  const reports = [report(100), report(100), report(100), report(1000), report(0)];
  const frames = inFrames(reports);
  const sent = frames.flatMap((frame) => (frame.type === 'reports' ? frame.reports : []));
  expect(sent.map(({ id }) => id)).toEqual(reports.map(({ id }) => id));
  expect(sent.map(({ checks }) => checks.length)).toEqual([100, 100, 100, 0, 0]);
  expect(frames.map((frame) => Buffer.byteLength(JSON.stringify(frame)) <= maxAgentFrameBytes)).toEqual([true, true]);
});
