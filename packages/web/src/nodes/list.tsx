import type { WireNodeStub } from '@roost/shared/wire/node';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { Filtered } from '../parts/filter.tsx';
import { type Column, Loaded, Page, paths, Section, Table } from '../parts/index.ts';
import { pairsOf, Tags } from '../parts/tags.tsx';
import { JoinLine } from './join-line.tsx';
import { formatMiB, NodeBadge, standingOf } from './standing.tsx';

export default function NodeList(): JSX.Element {
  const live = useLive<WireNodeStub[]>('/nodes', ['Node']);
  const [isAdding, setAdding] = useState(false);
  const isEmpty = live.value?.length === 0;
  const add = may('operator') && !isEmpty && (
    <button type="button" aria-expanded={isAdding} onClick={() => setAdding(!isAdding)}>
      Add a node
    </button>
  );
  return (
    <Page title="Nodes" actions={add}>
      {(isAdding || isEmpty) && (
        <Section title={isEmpty ? 'No host has joined yet' : 'Join a host'}>
          <JoinLine />
        </Section>
      )}
      <Loaded live={live}>
        {(nodes) =>
          !isEmpty && (
            <Filtered rows={nodes} noun="nodes" placeholder="Name, state, pool or label=value" wordsOf={wordsOf}>
              {(rows) => <Table columns={columns} rows={rows} keyOf={({ ID }) => ID} />}
            </Filtered>
          )
        }
      </Loaded>
    </Page>
  );
}

function wordsOf(node: WireNodeStub): string[] {
  const { Name, Address, Datacenter, NodePool, NodeClass, Version, Labels } = node;
  return [Name, Address, Datacenter, NodePool, NodeClass, Version, standingOf(node)[1], ...pairsOf(Labels)];
}

const mostLabels = 4;

function someLabels({ Labels }: WireNodeStub): string[] {
  const pairs = pairsOf(Labels);
  return pairs.length > mostLabels ? [...pairs.slice(0, mostLabels), `+${pairs.length - mostLabels}`] : pairs;
}

const columns: readonly Column<WireNodeStub>[] = [
  { label: 'Node', cell: ({ ID, Name }) => <a href={paths.node(ID)}>{Name}</a> },
  { label: 'State', cell: (node) => <NodeBadge node={node} /> },
  { label: 'Address', cell: ({ Address }) => <code>{Address}</code> },
  { label: 'Datacenter', cell: ({ Datacenter }) => Datacenter },
  { label: 'Pool', cell: ({ NodePool }) => NodePool },
  { label: 'Labels', cell: (node) => <Tags tags={someLabels(node)} /> },
  { label: 'Memory', cell: ({ NodeResources }) => formatMiB(NodeResources.Memory.MemoryMB), isNumeric: true },
];
