import type { ComponentChildren, JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Empty } from './empty.tsx';

interface FilteredProps<Row> {
  readonly rows: readonly Row[];
  /** In the plural. */
  readonly noun: string;
  readonly placeholder: string;
  /** All that a row can be found by. */
  readonly wordsOf: (row: Row) => readonly string[];
  readonly children: (rows: readonly Row[]) => ComponentChildren;
}

/** Keeps the rows that have every word typed. The words are in the URL, as `?q=`. */
export function Filtered<Row>({ rows, noun, placeholder, wordsOf, children }: FilteredProps<Row>): JSX.Element {
  const [typed, setTyped] = useState(() => new URLSearchParams(location.search).get('q') ?? '');
  const texts = useMemo(() => rows.map((row) => wordsOf(row).join(' ').toLowerCase()), [rows, wordsOf]);
  const words = typed.toLowerCase().split(/\s+/);
  const kept = rows.filter((_, at) => words.every((word) => texts[at]?.includes(word)));
  const type = (text: string): void => {
    setTyped(text);
    history.replaceState(history.state, '', text ? `?q=${encodeURIComponent(text)}` : location.pathname);
  };
  return (
    <>
      <div class="row">
        <input
          type="search"
          size={40}
          aria-label={`Filter ${noun}`}
          placeholder={placeholder}
          value={typed}
          onInput={({ currentTarget }) => type(currentTarget.value)}
        />
        <span class="muted" role="status">
          {typed && `${kept.length} of ${rows.length}`}
        </span>
      </div>
      {kept.length > 0 ? children(kept) : <Empty>No {noun} match. Try fewer words.</Empty>}
    </>
  );
}
