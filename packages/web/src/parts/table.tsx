import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';

export interface Column<Row> {
  readonly label: string;
  readonly cell: (row: Row) => ComponentChildren;
  /** Set right, as numbers and buttons are. */
  readonly isNumeric?: boolean;
}

interface TableProps<Row> {
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly keyOf: (row: Row) => string | number;
  /** Shown instead of a table with no rows. */
  readonly empty?: ComponentChildren;
  readonly label?: string;
  readonly pageSize?: number;
}

export function Table<Row>({ columns, rows, keyOf, empty, label, pageSize = 50 }: TableProps<Row>): JSX.Element {
  const [wanted, turnTo] = useState(0);
  if (rows.length === 0 && empty) return <>{empty}</>;
  const lastPage = Math.max(0, Math.ceil(rows.length / pageSize) - 1);
  const page = Math.min(wanted, lastPage);
  const shown = rows.slice(page * pageSize, (page + 1) * pageSize);
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ label, isNumeric }) => (
              <th key={label} scope="col" class={isNumeric ? 'numeric' : undefined}>
                {label || <span class="visually-hidden">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ label, cell, isNumeric }) => (
                <td key={label} data-label={label} class={isNumeric ? 'numeric' : undefined}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {lastPage > 0 && (
        <div class="pager">
          <span class="muted" role="status">
            {page * pageSize + 1}–{page * pageSize + shown.length} of {rows.length}
          </span>
          <button type="button" disabled={page === 0} onClick={() => turnTo(page - 1)}>
            Previous
          </button>
          <button type="button" disabled={page === lastPage} onClick={() => turnTo(page + 1)}>
            Next
          </button>
        </div>
      )}
    </div>
  );
}
