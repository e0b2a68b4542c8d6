import { type AllocationReport, isFinal } from '@roost/shared/allocation';
import { isSameData } from '@roost/shared/same-data';
import { stillDeleted, withServices } from '../catalog/reported.ts';
import { hasCompleted } from '../rollout/completion.ts';
import { amendAllocation, type Change, putVersion } from '../state/changes.ts';
import { collectAllocations } from '../state/collect.ts';
import { isOccupying } from '../state/lifecycle.ts';
import type { Allocation } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { inServerTime } from '../time/agent-times.ts';
import type { Transaction } from '../transaction.ts';

/** An image with a runtime name in it has a digest for each value. Every node that runs the job is sent them all. */
export const maxDigestsPerTask = 32;
const maxPinLength = 600;

/** Records what an agent says. A report that is repeated, late, or about another node's work changes nothing. */
export function recordReports(transaction: Transaction, nodeId: string, reports: readonly AllocationReport[]): void {
  const { state, context } = transaction;
  for (const { id, ...sent } of reports) {
    const allocation = state.table('allocations').get(id);
    if (allocation?.nodeId !== nodeId || !isOccupying(allocation)) continue;
    const { tasks, agentTimes } = inServerTime(allocation, sent.tasks, context.nowMs);
    const report = withServices(state, allocation, { ...sent, tasks });
    if (isSameData(allocation.report, report)) continue;
    const endedAtMs = allocation.endedAtMs ?? (isFinal(report.phase) ? context.nowMs : undefined);
    const patch = {
      report,
      agentTimes,
      endedAtMs,
      passingSinceMs: passingSince(allocation, report, context.nowMs),
      ...healthFrom(state, allocation, report, context.nowMs),
      ...stillDeleted(allocation, report),
    };
    transaction.apply([amendAllocation(allocation, patch, context.nowMs), ...pinDigests(state, allocation, report)]);
    if (isFinal(report.phase)) transaction.apply(collectAllocations(state, nodeId));
  }
}

/** A restart is a break, even when no report fell inside it. */
function passingSince(allocation: Allocation, report: Allocation['report'], nowMs: number): number | undefined {
  if (!report.isPassing) return undefined;
  const restarts = ({ tasks }: Allocation['report']): string => tasks.map((task) => task.restarts).join();
  return restarts(report) === restarts(allocation.report) ? (allocation.passingSinceMs ?? nowMs) : nowMs;
}

function healthFrom(
  state: State,
  allocation: Allocation,
  report: Allocation['report'],
  nowMs: number,
): Partial<Allocation> {
  const judged = { judgedAtMs: nowMs, holdsTurn: false };
  if (report.phase === 'complete' && hasCompleted(state, { ...allocation, report }))
    return { ...judged, health: 'healthy', healthReason: undefined };
  if (allocation.intent === 'stop' || allocation.health === 'unhealthy') return {};
  const verdict = report.verdict?.trial === allocation.trial ? report.verdict : undefined;
  // Until promotion a canary is on trial still, even if it was healthy once.
  const isOnTrial = allocation.role === 'canary' || (allocation.health === 'pending' && !verdict);
  if (isFinal(report.phase) && isOnTrial) {
    return { ...judged, health: 'unhealthy', healthReason: report.reason ?? 'its tasks have exited' };
  }
  if (allocation.role === 'canary' && report.exhaustion?.trial === allocation.trial) {
    return { ...judged, health: 'unhealthy', healthReason: report.exhaustion.reason };
  }
  if (allocation.health !== 'pending' || !verdict) return {};
  return { ...judged, health: verdict.isHealthy ? 'healthy' : 'unhealthy', healthReason: verdict.reason };
}

/** The first digest reported for an image is the version's for good. */
function pinDigests(state: State, allocation: Allocation, report: Allocation['report']): Change[] {
  const version = state.version(allocation.jobKey, allocation.jobVersion);
  if (!version || allocation.intent !== 'prepare') return [];
  const tasks = version.job.groups.reduce((sum, group) => sum + group.tasks.length, 0);
  const room = tasks * maxDigestsPerTask - Object.keys(version.digests).length;
  const fresh = Object.entries(report.digests)
    .filter(([image, digest]) => !Object.hasOwn(version.digests, image) && image.length + digest.length <= maxPinLength)
    .slice(0, Math.max(0, room));
  if (fresh.length === 0) return [];
  return [putVersion({ ...version, digests: { ...Object.fromEntries(fresh), ...version.digests } })];
}
