import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Form } from '../parts/form.tsx';
import { type Items, itemsOf, type Row, withLineEndsOf } from './rows.ts';

interface ItemsFormProps {
  /** To start from. */
  readonly items: Items;
  readonly label: string;
  readonly save: (items: Items) => Promise<void>;
  readonly onCancel: () => void;
  /** Fields above the items. */
  readonly children?: ComponentChildren;
}

const mostLines = 12;
/** A browser's spelling service must not be sent a secret. */
const verbatim = { class: 'mono', autocapitalize: 'off', autocomplete: 'off', spellcheck: false } as const;

export function ItemsForm({ items, label, save, onCancel, children }: ItemsFormProps): JSX.Element {
  const [rows, setRows] = useState<Row[]>(() => Object.entries(items).map(([key, value], id) => ({ id, key, value })));
  const change = (id: number, fields: Partial<Row>): void =>
    setRows((old) => old.map((row) => (row.id === id ? { ...row, ...fields } : row)));
  const add = (): void => setRows([...rows, { id: (rows.at(-1)?.id ?? 0) + 1, key: '', value: '' }]);
  return (
    <Form label={label} run={async () => save(itemsOf(rows))} onCancel={onCancel}>
      {children}
      {rows.map(({ id, key, value }, at) => (
        <div key={id} class="variable-row">
          <input
            {...verbatim}
            aria-label={`Key ${at + 1}`}
            placeholder="Key"
            value={key}
            onInput={({ currentTarget }) => change(id, { key: currentTarget.value })}
          />
          <textarea
            {...verbatim}
            aria-label={`Value ${at + 1}`}
            placeholder="Value"
            rows={Math.min(mostLines, value.split('\n').length)}
            value={value.replaceAll('\r\n', '\n')}
            onInput={({ currentTarget }) => change(id, { value: withLineEndsOf(value, currentTarget.value) })}
          />
          <button type="button" aria-label={`Remove item ${at + 1}`} onClick={() => setRows(rows.toSpliced(at, 1))}>
            Remove
          </button>
        </div>
      ))}
      <div>
        <button type="button" onClick={add}>
          Add an item
        </button>
      </div>
    </Form>
  );
}
