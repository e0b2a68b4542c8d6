import { partsOfJobKey } from '@roost/shared/job';
import { isSameData } from '@roost/shared/same-data';
import type { Offer } from '../catalog/ingress-offers.ts';
import { offersOf } from '../catalog/registrations.ts';
import type { Allocation } from '../state/records.ts';
import type { Event } from './events.ts';

type Listing = Pick<Offer, 'name' | 'address' | 'port' | 'tags'>;

/** What a change to an allocation means for its services. A node that goes down is an event of its own. */
export function serviceEventsOf(before: Allocation | undefined, allocation: Allocation): Event[] {
  const [old, offers] = [listingsOf(before), listingsOf(allocation)];
  const { namespace: Namespace, jobId: JobID } = partsOfJobKey(allocation.jobKey);
  const eventOf = (Type: string, { name: ServiceName, address: Address, port: Port, tags: Tags }: Listing): Event => ({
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
  const isAt = (a: Listing, b: Listing): boolean => a.name === b.name && a.address === b.address && a.port === b.port;
  const gone = old.filter((offer) => !offers.some((each) => isAt(each, offer)));
  const fresh = offers.filter((offer) => !old.some((each) => isSameData(each, offer)));
  return [
    ...gone.map((offer) => eventOf('ServiceDeregistration', offer)),
    ...fresh.map((offer) => eventOf('ServiceRegistration', offer)),
  ];
}

function listingsOf(allocation: Allocation | undefined): Listing[] {
  return offersOf(allocation).flatMap(({ name, address, port, tags, isHealthy }) =>
    isHealthy ? [{ name, address, port, tags }] : [],
  );
}
