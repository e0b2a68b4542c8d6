import type { WireAllocation, WireCheckStatus, WireTaskState } from '@roost/shared/wire/allocation';
import type { WireAllocationUsage } from '@roost/shared/wire/client';
import { ago, formatTime, shellWord, shortId } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findAllocation, jobArguments, jobOf } from '../../client/find.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { fields, section, status, table } from '../../terminal/layout.ts';
import { type Line, styled } from '../../terminal/output.ts';
import { formatBytes } from '../../views/bytes.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "Show an allocation's tasks, checks and events, and why it is not running",
  args: '<allocation>',
  flags: { stats: toggle('also measure the CPU and memory that its tasks use now'), ...readFlags },
  examples: ['roost alloc status 3f2a91c0', 'roost alloc status -stats 3f2a91c0'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const allocation = await api.get<WireAllocation>(`/allocation/${(await findAllocation(api, word)).ID}`);
    const Stats = flags.stats
      ? await api.get<WireAllocationUsage>(`/client/allocation/${allocation.ID}/stats`)
      : undefined;
    return show(flags, { ...allocation, Stats }, async () => {
      const checks = Object.values(
        await api.get<Record<string, WireCheckStatus>>(`/allocation/${allocation.ID}/checks`),
      );
      const checkRows = checks.map((check) => [check.Service, check.Check, status(check.Status), check.Output]);
      const ports = allocation.AllocatedResources.Shared.Ports.map((port) => [
        port.Label,
        `${port.HostIP}:${port.Value}`,
        port.To ? `-> ${port.To}` : '',
      ]);
      const advice = adviceOn(allocation, checks);
      return [
        ...describeAllocation(allocation, flags.verbose),
        ...section('Ports', table([], ports)),
        ...section('Resource Use', Stats ? describeUsage(allocation, Stats) : []),
        ...section('Checks', table([], checkRows)),
        ...Object.entries(allocation.TaskStates).flatMap(([name, task]) => describeTask(name, task)),
        ...(advice ? ['', styled('yellow', advice.why), advice.next] : []),
      ];
    });
  },
});

function describeAllocation(allocation: WireAllocation, isVerbose = false): Line[] {
  const judged = allocation.DeploymentStatus;
  const isHealthy = judged?.Healthy ?? undefined;
  return fields({
    ID: allocation.ID,
    Name: allocation.Name,
    'Node ID': shortId(allocation.NodeID, isVerbose),
    'Node Name': allocation.NodeName,
    'Job ID': allocation.JobID,
    'Job Version': allocation.JobVersion,
    'Client Status': status(allocation.ClientStatus),
    'Desired Status': allocation.DesiredStatus,
    'Desired Description': allocation.DesiredDescription,
    Resources: `${allocation.Resources.CPU} MHz, ${allocation.Resources.MemoryMB} MiB`,
    Created: ago(allocation.CreateTime / 1e6),
    Replaces: shortId(allocation.PreviousAllocation, isVerbose),
    'Deployment ID': shortId(allocation.DeploymentID, isVerbose),
    'Deployment Health': isHealthy === undefined ? undefined : status(isHealthy ? 'healthy' : 'unhealthy'),
    Data: allocation.HasData ? 'on this node, so its replacements run here too' : undefined,
    Canary: judged?.Canary ? 'true' : undefined,
  });
}

function describeUsage({ TaskResources }: WireAllocation, { Tasks }: WireAllocationUsage): Line[] {
  const rows = Object.entries(Tasks).map(([name, { ResourceUsage }]) => [
    name,
    `${Math.round(ResourceUsage.CpuStats.TotalTicks)}/${TaskResources[name]?.CPU} MHz`,
    `${ResourceUsage.CpuStats.Percent.toFixed(1)}%`,
    `${formatBytes(ResourceUsage.MemoryStats.RSS)}/${TaskResources[name]?.MemoryMB} MiB`,
  ]);
  return rows.length > 0 ? table(['Task', 'CPU', 'Of One Core', 'Memory'], rows) : ['No task is running.'];
}

function describeTask(name: string, task: WireTaskState): Line[] {
  const events = task.Events.toReversed().map((event) => [
    formatTime(event.Time / 1e6),
    event.Type,
    event.DisplayMessage,
  ]);
  return section(`Task ${JSON.stringify(name)} is ${task.State}`, [
    ...fields({
      'Started At': task.StartedAt ?? undefined,
      'Finished At': task.FinishedAt ?? undefined,
      'Total Restarts': task.Restarts,
    }),
    ...(events.length > 0 ? table(['Time', 'Type', 'Description'], events) : []),
  ]);
}

function adviceOn(
  allocation: WireAllocation,
  checks: readonly WireCheckStatus[],
): { why: string; next: string } | undefined {
  const { ClientStatus, Reason, HealthReason } = allocation;
  const seeJob = `See where the job stands: roost job status ${jobArguments(jobOf(allocation))}`;
  const tasks = Object.entries(allocation.TaskStates);
  const [suspect, state] = tasks.find(([, task]) => task.Failed || task.Restarts > 0) ?? tasks[0] ?? [];
  const seeLogs = `Read its output: roost alloc logs -stderr ${shortId(allocation.ID)} ${shellWord(suspect ?? '')}`;
  const next = state?.StartedAt ? seeLogs : seeJob;
  const failing = checks.find((check) => check.Status === 'failure');

  if (allocation.HasData && (ClientStatus === 'unknown' || ClientStatus === 'lost')) {
    return {
      why: 'Its node is down, and holds its data.',
      next: `To run it elsewhere without the data: roost alloc release ${shortId(allocation.ID)}`,
    };
  }
  if (ClientStatus === 'lost') return { why: 'It was given up on while its node was down.', next: seeJob };
  if (ClientStatus === 'unknown') {
    return {
      why: 'Its node is down, so it may or may not be running.',
      next: `See the node: roost node status ${shellWord(allocation.NodeName)}`,
    };
  }
  if (ClientStatus === 'failed') return { why: `It failed: ${Reason || HealthReason}`, next };
  if (allocation.DeploymentStatus?.Healthy === false) return { why: `It is unhealthy: ${HealthReason}`, next };
  if (allocation.DesiredStatus === 'stop' || ClientStatus === 'complete') return undefined;
  if (Reason) return { why: `It is not running yet: ${Reason}`, next };
  if (failing) return { why: `It is failing the check ${JSON.stringify(failing.Check)}: ${failing.Output}`, next };
  if (allocation.Phase === 'preparing') return { why: 'Its node is pulling the images and creating the tasks.', next };
  if (allocation.Phase === 'prepared')
    return { why: 'It is ready, and starts once the allocation that it replaces has exited.', next };
  return undefined;
}
