import type { ServiceReport } from '@roost/shared/allocation';
import { partsOfJobKey } from '@roost/shared/job';
import { expandServiceName } from '@roost/shared/service-names';
import type { Allocation } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { ingressIdPrefixOf } from './ingress-offers.ts';
import { identified } from './registrations.ts';

type Report = Allocation['report'];

/** An older agent reports no services. Its own are taken from the job, so that they outlast an upgrade of the servers. */
export function withServices(state: State, allocation: Allocation, report: Report): Report {
  if (report.services || !report.isPassing) return report;
  const [group, node] = [state.groupOf(allocation), state.node(allocation.nodeId)];
  if (!group || !node) return report;
  const job = partsOfJobKey(allocation.jobKey).jobId;
  const services = [{ name: undefined, services: group.services }, ...group.tasks].flatMap(({ name: task, services }) =>
    services.map(
      ({ name, port, address, tags = [], meta = {}, canaryTags, canaryMeta }): ServiceReport => ({
        name: expandServiceName(name, { job, group: group.name, task }),
        task,
        address: address || node.address,
        port: allocation.ports.find(({ label }) => label === port)?.hostPort ?? (Number(port) || 0),
        tags,
        meta,
        canaryTags,
        canaryMeta,
        isHealthy: true,
      }),
    ),
  );
  return services.length > 0 ? { ...report, services } : report;
}

/** A deleted instance is forgotten once it leaves its agent's report, and so returns when its task next starts. */
export function stillDeleted(allocation: Allocation, report: Report): Partial<Allocation> {
  if (!allocation.deletedServiceIds) return {};
  const reported = new Set(identified({ ...allocation, report }).map(({ id }) => id));
  // No report names an Ingress's instance, which lasts for as long as the allocation is ready.
  const isRouted = (id: string): boolean => report.isPassing && id.startsWith(ingressIdPrefixOf(allocation));
  const left = allocation.deletedServiceIds.filter((id) => reported.has(id) || isRouted(id));
  return { deletedServiceIds: left.length > 0 ? left : undefined };
}
