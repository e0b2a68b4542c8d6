import { partsOfJobKey } from '@roost/shared/job';
import { roostVersion } from '@roost/shared/version';
import { Counter, Gauge, Registry } from 'prom-client';
import { wireSummary } from '../api/wire/job.ts';
import { assess } from '../autopilot/assess.ts';
import { autopilotConfigIn } from '../autopilot/config.ts';
import type { ObservedServer } from '../autopilot/observe.ts';
import { isUpdating, poolOf } from '../pools/member.ts';
import { roomOn } from '../scheduler/room.ts';
import { awaitsPromotion, isActive, isOccupying } from '../state/lifecycle.ts';
import type { State } from '../state/state.ts';
import type { World } from '../world.ts';

export interface Scrape {
  readonly servers: readonly ObservedServer[];
  readonly nowMs: number;
}

type Labels = Readonly<Record<string, string>>;
type Put = (name: string, help: string, value: number | boolean, labels?: Labels) => void;

/** Worked out from the state at each scrape, so a server that nobody scrapes pays nothing. */
export function measure(world: World, scrape: Scrape): Registry {
  const registry = new Registry();
  const gauges = new Map<string, Gauge>();
  const put: Put = (name, help, value, labels = {}) => {
    const gauge = gauges.get(name) ?? new Gauge({ name, help, labelNames: Object.keys(labels), registers: [registry] });
    gauges.set(name, gauge);
    gauge.set(labels, Number(value));
  };
  measureJobs(world, put);
  measureNodes(world.state, put);
  measureServers(world.state, scrape, put);
  const { user, system } = process.cpuUsage();
  new Counter({ name: 'process_cpu_seconds_total', help: "The server's CPU time.", registers: [registry] }).inc(
    (user + system) / 1e6,
  );
  put('process_resident_memory_bytes', "The server's memory.", process.memoryUsage.rss());
  put('process_start_time_seconds', 'When the server started.', Math.round(performance.timeOrigin / 1000));
  return registry;
}

const summaryColumns = ['Queued', 'Starting', 'Running', 'Failed', 'Complete', 'Lost', 'Unknown'] as const;

function measureJobs(world: World, put: Put): void {
  for (const head of world.state.table('jobs').values()) {
    const { namespace, jobId } = partsOfJobKey(head.key);
    // These have Nomad's names, which existing dashboards ask for.
    for (const [group, counts] of Object.entries(wireSummary(world, head).Summary)) {
      for (const column of summaryColumns) {
        const word = column.toLowerCase();
        put(`nomad_nomad_job_summary_${word}`, `Allocations that are ${word}.`, counts[column], {
          namespace,
          job: jobId,
          task_group: group,
        });
      }
    }
    const [latest] = world.state.deploymentsOf(head.key);
    const isOpen = latest !== undefined && isActive(latest);
    const labels = { namespace, job_id: jobId };
    put('roost_deployment_active', 'Whether a rollout is under way.', isOpen, labels);
    put(
      'roost_deployment_unpromoted',
      'Whether it has canaries to promote.',
      isOpen && latest.groups.some(awaitsPromotion),
      labels,
    );
    put('roost_deployment_failed', 'Whether the latest rollout failed.', latest?.status === 'failed', labels);
  }
}

function measureNodes(state: State, put: Put): void {
  for (const node of state.table('nodes').values()) {
    const labels = { node: node.name, node_id: node.id, datacenter: node.datacenter, pool: poolOf(node) };
    const room = roomOn(state, node);
    put('roost_node_up', 'Whether its agent sends heartbeats.', node.status === 'ready', labels);
    put('roost_node_updating', 'Whether its host is being updated.', isUpdating(node), labels);
    put('roost_node_degraded', 'Whether its host update has failed.', node.update?.failure !== undefined, labels);
    put(
      'roost_node_allocations',
      'Allocations that hold its resources.',
      state.allocationsOn(node.id).filter(isOccupying).length,
      labels,
    );
    put('roost_node_unallocated_cpu_mhz', 'CPU that no allocation has asked for.', room.cpuMhz, labels);
    put(
      'roost_node_unallocated_memory_bytes',
      'Memory that no allocation has asked for.',
      room.memoryMiB * 2 ** 20,
      labels,
    );
  }
}

function measureServers(state: State, { servers, nowMs }: Scrape, put: Put): void {
  const { failureTolerance } = assess(servers, autopilotConfigIn(state), nowMs);
  put('nomad_nomad_autopilot_failure_tolerance', 'How many voters may fail.', failureTolerance);
  for (const { name, isVoter, isLeader, health } of servers) {
    put('roost_server_up', 'Whether it answers the leader.', !health.isSilent, { server: name });
    put('roost_server_voter', 'Whether it votes.', isVoter, { server: name });
    put('roost_server_leader', 'Whether it leads.', isLeader, { server: name });
  }
  put('roost_state_index', 'Rises with each change.', state.index);
  put('roost_build_info', "Roost's version.", 1, { version: roostVersion });
}
