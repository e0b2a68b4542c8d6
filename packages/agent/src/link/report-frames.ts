import type { AllocationReport } from '@roost/shared/allocation';
import { type AgentFrame, maxAgentFrameBytes } from '@roost/shared/protocol';

const budgetBytes = maxAgentFrameBytes - sizeOf({ type: 'reports', reports: [] });

/** Packs reports into as few frames as the server's limit allows. */
export function inFrames(reports: readonly AllocationReport[]): AgentFrame[] {
  const batches: AllocationReport[][] = [];
  let freeBytes = 0;
  for (const report of reports.map(fitted)) {
    const bytes = sizeOf(report) + ','.length;
    if (bytes > freeBytes) {
      batches.push([]);
      freeBytes = budgetBytes;
    }
    batches.at(-1)?.push(report);
    freeBytes -= bytes;
  }
  return batches.map((batch) => ({ type: 'reports', reports: batch }));
}

/** A report too large for any frame loses its details rather than its phase and verdict. */
function fitted(report: AllocationReport): AllocationReport {
  if (sizeOf(report) < budgetBytes) return report;
  const terse = { ...report, checks: [], tasks: report.tasks.map((task) => ({ ...task, events: [] })) };
  if (sizeOf(terse) < budgetBytes) return terse;
  const bare = { ...terse, tasks: [] };
  if (sizeOf(bare) < budgetBytes) return bare;
  const reason = report.reason ?? 'its services are too large to report; give them fewer tags and less meta';
  return { ...bare, services: [], digests: {}, reason };
}

function sizeOf(data: AgentFrame | AllocationReport): number {
  return Buffer.byteLength(JSON.stringify(data));
}
