import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import type { WireAllocation, WireAllocationStub, WireCheckStatus } from '@roost/shared/wire/allocation';
import type { Api } from './api.ts';
import { jobOf, jobRoute } from './find.ts';

export interface RestartOrder {
  readonly tasks: readonly string[] | undefined;
  readonly allTasks: boolean | undefined;
  /** 0 is no limit. */
  readonly timeoutMs: number | undefined;
}

interface WireGroup {
  readonly Name: string;
  readonly Update?: { readonly MinHealthyTime?: number; readonly HealthyDeadline?: number } | null;
}

/** Why it is not healthy yet, or else a mark that changes whenever one of its tasks starts. */
type Standing = { readonly waitsFor: string } | { readonly run: string };

const lookEveryMs = 250;
const usualDeadlineMs = 5 * 60_000;

/** Resolves once the allocation is healthy again. */
export async function restartAllocation(api: Api, { ID }: WireAllocationStub, order: RestartOrder): Promise<void> {
  const before = await api.get<WireAllocation>(`/allocation/${ID}`);
  const named = order.tasks && [...new Set(order.tasks)].filter((name) => Object.hasOwn(before.TaskStates, name));
  for (const TaskName of named ?? [undefined]) {
    await api.put(`/client/allocation/${ID}/restart`, { TaskName, AllTasks: order.allTasks });
  }
  const restarted = named ?? runningIn(before);
  await awaitHealth(before, order, async () => {
    const now = await api.get<WireAllocation>(`/allocation/${ID}`);
    const late = restarted.find((name) => now.TaskStates[name]?.StartedAt === before.TaskStates[name]?.StartedAt);
    const standing = await standingOf(api, now);
    return late === undefined ? standing : { waitsFor: `the task ${JSON.stringify(late)} has not started again` };
  });
}

/** Resolves once the allocation that takes its place is healthy. */
export async function replaceAllocation(api: Api, old: WireAllocationStub, order: RestartOrder): Promise<void> {
  const before = await api.get<WireAllocation>(`/allocation/${old.ID}`);
  await api.put(`/allocation/${old.ID}/stop`);
  await awaitHealth(before, order, async () => {
    const all = await api.get<WireAllocationStub[]>(jobRoute(jobOf(old), '/allocations'));
    const next = all.find(({ PreviousAllocation }) => PreviousAllocation === old.ID);
    return next ? standingOf(api, next) : { waitsFor: 'no replacement has been placed' };
  });
}

/** Healthy means what it does in a rollout: up, and passing, for the whole of min_healthy_time. */
async function awaitHealth(
  allocation: WireAllocation,
  order: RestartOrder,
  look: () => Promise<Standing>,
): Promise<void> {
  const groups = allocation.Job.TaskGroups as readonly WireGroup[];
  const { MinHealthyTime = 0, HealthyDeadline = 0 } =
    groups.find(({ Name }) => Name === allocation.TaskGroup)?.Update ?? {};
  const limitMs = (order.timeoutMs ?? (HealthyDeadline / 1e6 || usualDeadlineMs)) || Infinity;
  const beganAtMs = performance.now();
  let steady: { readonly run: string; readonly sinceMs: number } | undefined;
  for (; ; await sleep(lookEveryMs)) {
    const standing = await look();
    const nowMs = performance.now();
    if ('waitsFor' in standing) steady = undefined;
    else if (steady?.run !== standing.run) steady = { run: standing.run, sinceMs: nowMs };
    if (steady && nowMs - steady.sinceMs >= MinHealthyTime / 1e6) return;
    if (nowMs - beganAtMs < limitMs) continue;
    const why = 'waitsFor' in standing ? standing.waitsFor : 'it has not stayed up for its min_healthy_time';
    throw new RoostError('conflict', `Not healthy after ${formatDuration(limitMs)}: ${why}.`);
  }
}

async function standingOf(api: Api, allocation: WireAllocationStub): Promise<Standing> {
  const { ID, ClientStatus, DesiredStatus, Reason, TaskStates } = allocation;
  if (ClientStatus === 'failed' || ClientStatus === 'lost' || DesiredStatus === 'stop') {
    const why = Reason || allocation.DesiredDescription;
    throw new RoostError('conflict', `It has ${ClientStatus === 'failed' ? 'failed' : 'been stopped'}: ${why}`);
  }
  if (ClientStatus === 'pending' || ClientStatus === 'unknown') return { waitsFor: Reason || `it is ${ClientStatus}` };
  const checks = Object.values(await api.get<Record<string, WireCheckStatus>>(`/allocation/${ID}/checks`));
  const failing = checks.find(({ Status }) => Status !== 'success');
  if (failing) return { waitsFor: `the check ${JSON.stringify(failing.Check)} does not pass` };
  // A poststop task is pending too, but has never started.
  const [down] = Object.entries(TaskStates).find(([, task]) => task.State === 'pending' && task.Restarts > 0) ?? [];
  if (down !== undefined) return { waitsFor: `the task ${JSON.stringify(down)} is not running` };
  return { run: JSON.stringify(Object.values(TaskStates).map(({ StartedAt }) => StartedAt)) };
}

function runningIn({ TaskStates }: WireAllocationStub): string[] {
  return Object.keys(TaskStates).filter((name) => TaskStates[name]?.State === 'running');
}
