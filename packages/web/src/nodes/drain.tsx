import type { WireDrainHoldout, WireDrainProgress, WireDrainRequest } from '@roost/shared/wire/operations';
import { counted } from '@roost/shared/words';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { put } from '../data/api.ts';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { Form } from '../parts/form.tsx';
import { Action, Ago, type Column, Countdown, Dialog, Loaded, paths, Section, Table } from '../parts/index.ts';
import type { NodeProps } from './standing.tsx';

const minuteNs = 60e9;
const deadlines = [
  ['After 1 hour', 60 * minuteNs],
  ['After 10 minutes', 10 * minuteNs],
  ['At once', -1],
  ['Never', 0],
] as const;

export function DrainAction({ node }: NodeProps): JSX.Element | null {
  const [isAsking, setAsking] = useState(false);
  const [Deadline, setDeadline] = useState<number>(deadlines[0][1]);
  const [IgnoreSystemJobs, setIgnoring] = useState(false);
  const send = (request: WireDrainRequest): Promise<unknown> => put(`/node/${node.ID}/drain`, request);
  if (!may('operator')) return null;
  if (node.Drain && !isAsking)
    return (
      <Action level="operator" label="Cancel the drain" run={() => send({ DrainSpec: null, MarkEligible: true })} />
    );
  const close = (): void => setAsking(false);
  const start = (): Promise<void> => send({ DrainSpec: { Deadline, IgnoreSystemJobs } }).then(close);
  return (
    <>
      <button type="button" onClick={() => setAsking(true)}>
        Drain
      </button>
      {isAsking && (
        <Dialog title={`Drain ${node.Name}`} onClose={close}>
          <Form label="Start the drain" run={start} onCancel={close}>
            <p>Its allocations move to other nodes, and it takes no new ones until you mark it eligible.</p>
            <label class="field">
              Stop what has not moved
              <select value={Deadline} onChange={({ currentTarget }) => setDeadline(Number(currentTarget.value))}>
                {deadlines.map(([label, ns]) => (
                  <option key={label} value={ns}>
                    {label}
                  </option>
                ))}
              </select>
            </label>
            <label class="row">
              <input type="checkbox" checked={IgnoreSystemJobs} onChange={() => setIgnoring(!IgnoreSystemJobs)} />
              Leave system jobs running
            </label>
          </Form>
        </Dialog>
      )}
    </>
  );
}

export function DrainProgress({ node }: NodeProps): JSX.Element | null {
  const { DrainStrategy, LastDrain } = node;
  // What it waits for is mostly on other nodes, so every allocation's events count.
  const live = useLive<WireDrainProgress>(DrainStrategy ? `/node/${node.ID}/drain` : undefined, [
    'Allocation',
    'Node',
    'Deployment',
  ]);
  if (!DrainStrategy) {
    if (LastDrain?.Status !== 'complete' || node.SchedulingEligibility === 'eligible' || node.HostUpdate) return null;
    return (
      <div class="notice idle">
        <p>
          Its last drain finished <Ago atMs={Date.parse(LastDrain.UpdatedAt ?? '')} />. It takes no new allocations
          until it is marked eligible.
        </p>
      </div>
    );
  }
  const { StartedAt, ForceDeadline } = DrainStrategy;
  return (
    <Section title="Drain">
      <p>
        It started <Ago atMs={Date.parse(StartedAt ?? '')} />.{' '}
        {ForceDeadline ? (
          <>
            What has not moved is stopped in <Countdown untilMs={Date.parse(ForceDeadline)} />.
          </>
        ) : (
          'It has no deadline.'
        )}
      </p>
      <Loaded live={live}>
        {({ Remaining }) =>
          Remaining.length > 0 && (
            <>
              <strong>Waiting for {counted(Remaining.length, 'allocation')}</strong>
              <Table columns={columns} rows={Remaining} keyOf={({ AllocID }) => AllocID} />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

const columns: readonly Column<WireDrainHoldout>[] = [
  { label: 'Allocation', cell: ({ AllocID, Name }) => <a href={paths.allocation(AllocID)}>{Name}</a> },
  { label: 'Why', cell: ({ Reason }) => Reason },
];
