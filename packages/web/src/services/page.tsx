import type { WireServiceInstance, WireServiceList, WireServiceStub } from '@roost/shared/wire/service';
import { hostAndPort, shortId } from '@roost/shared/words';
import type { JSX } from 'preact';
import { useLive } from '../data/live.ts';
import { Filtered } from '../parts/filter.tsx';
import { Badge, type Column, Empty, Loaded, Page, paths, Table } from '../parts/index.ts';
import { pairsOf, Tags } from '../parts/tags.tsx';

interface Named {
  readonly namespace: string;
  readonly name: string;
}

export default function ServicesPage({ namespace, name }: Partial<Named>): JSX.Element {
  return namespace && name ? <Service namespace={namespace} name={name} /> : <Services namespace={namespace ?? '*'} />;
}

type Listed = WireServiceStub & { readonly Namespace: string };

function Services({ namespace }: Pick<Named, 'namespace'>): JSX.Element {
  const live = useLive<WireServiceList[]>(`/services?all=true&namespace=${encodeURIComponent(namespace)}`, ['Service']);
  return (
    <Page title="Services">
      <Loaded live={live}>
        {(lists) =>
          lists.length === 0 ? (
            <Empty>
              No service is registered. Give a <a href={paths.jobs()}>job</a> a <code>service</code> block, and its
              instances are listed here with their health.
            </Empty>
          ) : (
            <Filtered
              rows={lists.flatMap(({ Namespace, Services }) => Services.map((each) => ({ ...each, Namespace })))}
              noun="services"
              placeholder="Name, namespace or tag"
              wordsOf={(each) => [each.ServiceName, each.Namespace, ...each.Tags]}
            >
              {(rows) => (
                <Table columns={columns} rows={rows} keyOf={(each) => `${each.Namespace}/${each.ServiceName}`} />
              )}
            </Filtered>
          )
        }
      </Loaded>
    </Page>
  );
}

const columns: readonly Column<Listed>[] = [
  {
    label: 'Service',
    cell: (each) => <a href={paths.service(each.Namespace, each.ServiceName)}>{each.ServiceName}</a>,
  },
  { label: 'Namespace', cell: ({ Namespace }) => Namespace },
  { label: 'Instances', cell: (each) => <Health healthy={each.HealthyInstances ?? 0} total={each.Instances ?? 0} /> },
  { label: 'Tags', cell: (each) => <Tags tags={each.Tags} /> },
];

function Health({ healthy, total }: { readonly healthy: number; readonly total: number }): JSX.Element {
  const lacking = healthy > 0 ? 'warn' : 'bad';
  return <Badge tone={healthy === total ? 'good' : lacking}>{`${healthy} of ${total} healthy`}</Badge>;
}

function Service({ namespace, name }: Named): JSX.Element {
  const path = `/service/${encodeURIComponent(name)}?all=true&namespace=${encodeURIComponent(namespace)}`;
  const live = useLive<WireServiceInstance[]>(path, ['Service']);
  const { value = [] } = live;
  return (
    <Page
      title={name}
      crumbs={[{ label: 'Services', href: paths.services() }]}
      status={value.length > 0 && <Health healthy={value.filter((each) => each.Healthy).length} total={value.length} />}
    >
      <Loaded live={live}>
        {(instances) => (
          <Table
            columns={instanceColumns}
            rows={instances.toSorted(
              (a, b) => Number(a.Healthy) - Number(b.Healthy) || a.NodeName.localeCompare(b.NodeName),
            )}
            keyOf={({ ID }) => ID}
            empty={
              <Empty>
                It has no instance in the namespace “{namespace}”. See whether its <a href={paths.jobs()}>job</a> is
                running.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Page>
  );
}

function addressOf({ Address, Port }: WireServiceInstance): string {
  return Port === 0 ? Address : hostAndPort(Address, Port);
}

const instanceColumns: readonly Column<WireServiceInstance>[] = [
  { label: 'Node', cell: ({ NodeID, NodeName }) => <a href={paths.node(NodeID)}>{NodeName}</a> },
  {
    label: 'Health',
    cell: ({ Healthy }) => <Badge tone={Healthy ? 'good' : 'bad'}>{Healthy ? 'healthy' : 'unhealthy'}</Badge>,
  },
  { label: 'Address', cell: (each) => <code>{addressOf(each)}</code> },
  { label: 'Job', cell: ({ Namespace, JobID }) => <a href={paths.job(Namespace, JobID)}>{JobID}</a> },
  {
    label: 'Allocation',
    cell: ({ AllocID }) => (
      <a class="mono" href={paths.allocation(AllocID)}>
        {shortId(AllocID)}
      </a>
    ),
  },
  { label: 'Tags', cell: (each) => <Tags tags={[...each.Tags, ...pairsOf(each.Meta)]} /> },
];
