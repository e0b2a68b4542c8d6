import type { ServiceReport } from '@roost/shared/allocation';
import { partsOfJobKey } from '@roost/shared/job';
import { isSameData } from '@roost/shared/same-data';
import { isLive } from '../state/lifecycle.ts';
import type { Allocation } from '../state/records.ts';
import type { Event } from './events.ts';

type Offer = Pick<ServiceReport, 'name' | 'address' | 'port' | 'tags'>;

/** What a change to an allocation means for its services. A node that goes down is an event of its own. */
export function serviceEventsOf(before: Allocation | undefined, allocation: Allocation): Event[] {
  const [old, offers] = [offersOf(before), offersOf(allocation)];
  const { namespace: Namespace, jobId: JobID } = partsOfJobKey(allocation.jobKey);
  const eventOf = (Type: string, { name: ServiceName, address: Address, port: Port, tags: Tags }: Offer): Event => ({
    Topic: 'Service',
    Type,
    Key: ServiceName,
    Namespace,
    FilterKeys: [JobID, allocation.id],
    describe: () => ({
      ServiceName,
      Namespace,
      JobID,
      AllocID: allocation.id,
      NodeID: allocation.nodeId,
      Address,
      Port,
      Tags,
    }),
  });
  const isAt = (a: Offer, b: Offer): boolean => a.name === b.name && a.address === b.address && a.port === b.port;
  const gone = old.filter((offer) => !offers.some((each) => isAt(each, offer)));
  const fresh = offers.filter((offer) => !old.some((each) => isSameData(each, offer)));
  return [
    ...gone.map((offer) => eventOf('ServiceDeregistration', offer)),
    ...fresh.map((offer) => eventOf('ServiceRegistration', offer)),
  ];
}

function offersOf(allocation: Allocation | undefined): Offer[] {
  if (!allocation || !isLive(allocation)) return [];
  const healthy = (allocation.report.services ?? []).filter(({ isHealthy }) => isHealthy);
  return healthy.map(({ name, address, port, tags, canaryTags }) => {
    const isCanary = allocation.role === 'canary' && canaryTags?.length;
    return { name, address, port, tags: isCanary ? canaryTags : tags };
  });
}
