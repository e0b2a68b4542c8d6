import { nextLaunchMs } from '@roost/jobspec/nomad/model/cron';
import type { MaintenanceWindow } from '@roost/shared/pool';

export interface Span {
  readonly opensAtMs: number;
  readonly closesAtMs: number;
}

/** Windows may overlap without end. */
const maxJoined = 64;

/** The window that is open, or else the next, joined with those that touch it. Nothing if none is to come. */
export function spanAt(windows: readonly MaintenanceWindow[], nowMs: number): Span | undefined {
  let span = firstToOutlast(windows, nowMs);
  for (let joined = 0; span && joined < maxJoined; joined++) {
    const next = firstToOutlast(windows, span.closesAtMs);
    if (!next || next.opensAtMs > span.closesAtMs) break;
    span = { ...span, closesAtMs: next.closesAtMs };
  }
  return span;
}

/** With 25 nodes, 2 at once and 20 minutes each, a window of 2 hours takes 12 nodes, so it needs 3. 0 if none fits. */
export function windowsNeeded(
  windows: readonly MaintenanceWindow[],
  work: { readonly nodes: number; readonly atOnce: number; readonly perNodeMs: number },
  nowMs: number,
): number {
  const sample = 30;
  let [left, used, fromMs] = [work.nodes, 0, nowMs];
  for (let seen = 0; left > 0 && seen < sample; seen++) {
    const span = spanAt(windows, fromMs);
    if (!span) break;
    const turns = Math.floor((span.closesAtMs - Math.max(fromMs, span.opensAtMs)) / Math.max(1, work.perNodeMs));
    [left, used, fromMs] = [left - turns * work.atOnce, used + Math.sign(turns), span.closesAtMs];
  }
  // Windows beyond the sample are taken to be like those in it.
  return left <= 0 || used === 0 ? used : Math.ceil((used * work.nodes) / (work.nodes - left));
}

function firstToOutlast(windows: readonly MaintenanceWindow[], atMs: number): Span | undefined {
  const spans = windows.flatMap(({ cron, durationMs, timeZone }) => {
    const opensAtMs = nextLaunchMs({ crons: [cron], timeZone }, atMs - durationMs);
    return opensAtMs === undefined ? [] : [{ opensAtMs, closesAtMs: opensAtMs + durationMs }];
  });
  return spans.sort((a, b) => a.opensAtMs - b.opensAtMs)[0];
}
