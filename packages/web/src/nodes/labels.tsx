import type { WireLabelRequest } from '@roost/shared/wire/pool';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { put } from '../data/api.ts';
import { may } from '../data/session.ts';
import { Form } from '../parts/form.tsx';
import { Action, type Column, Empty, Section, Table } from '../parts/index.ts';
import type { NodeProps } from './standing.tsx';

export function Labels({ node }: NodeProps): JSX.Element {
  const [typed, setTyped] = useState('');
  const relabel = (Labels: WireLabelRequest['Labels']): Promise<unknown> => put(`/node/${node.ID}/labels`, { Labels });
  const add = async (): Promise<void> => {
    const [key = '', value = ''] = typed.split(/=(.*)/s);
    await relabel({ [key.trim()]: value.trim() });
    setTyped('');
  };
  const columns: Column<[string, string]>[] = [
    { label: 'Key', cell: ([key]) => <code>{key}</code> },
    { label: 'Value', cell: ([, value]) => <code>{value}</code> },
    {
      label: '',
      isNumeric: true,
      cell: ([key]) => (
        <Action
          level="operator"
          label="Remove"
          confirm={`Remove the label “${key}”? Jobs and pools that select “${node.Name}” by it will let it go.`}
          run={() => relabel({ [key]: null })}
        />
      ),
    },
  ];
  return (
    <Section title="Labels">
      <Table
        label="Labels"
        columns={columns}
        rows={Object.entries(node.Labels).sort()}
        keyOf={([key]) => key}
        empty={<Empty>It has no labels. Pools and jobs' constraints can choose nodes by them.</Empty>}
      />
      {may('operator') && (
        <Form label="Add label" run={add} isInline>
          <input
            required
            aria-label="New label"
            placeholder="key=value"
            autocapitalize="off"
            spellcheck={false}
            value={typed}
            onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          />
        </Form>
      )}
    </Section>
  );
}
