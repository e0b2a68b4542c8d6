import { useEffect, useState } from 'preact/hooks';

export interface Draft {
  readonly text: string;
  /** The contents of a variable file. */
  readonly variables: string;
  /** What was given with `-var`. */
  readonly flags: Readonly<Record<string, string>>;
  /** The job's index when the editing began, or 0 for a new job. */
  readonly baseIndex: number;
}

export interface Drafting {
  readonly draft: Draft;
  readonly isChanged: boolean;
  change(part: Partial<Draft>): void;
  discard(): void;
}

const version = 1;

/**
 * Shows `original` until the first change. Changes stay with the tab across navigation and reloads, and the browser
 * asks before the tab is closed on them. They may hold secrets, so they are kept no longer than that.
 */
export function useDraft(name: string, original: Draft): Drafting {
  const key = `roost.draft.${name}`;
  const [edited, setEdited] = useState(() => restore(key));
  const draft = edited ?? original;
  const isChanged = contentOf(draft) !== contentOf(original);
  useEffect(() => {
    if (!isChanged) return undefined;
    const ask = (event: Event): void => event.preventDefault();
    addEventListener('beforeunload', ask);
    return () => removeEventListener('beforeunload', ask);
  }, [isChanged]);
  const set = (next: Draft | undefined): void => {
    setEdited(next);
    store(key, next);
  };
  return {
    draft,
    isChanged,
    change(part): void {
      const next = { ...draft, ...part };
      set(contentOf(next) === contentOf(original) ? undefined : next);
    },
    discard: () => set(undefined),
  };
}

export function contentOf({ text, variables, flags }: Draft): string {
  return JSON.stringify([text, variables, flags]);
}

function restore(key: string): Draft | undefined {
  try {
    const stored = JSON.parse(sessionStorage.getItem(key) ?? 'null');
    return stored?.version === version ? stored.draft : undefined;
  } catch {
    return undefined;
  }
}

function store(key: string, draft: Draft | undefined): void {
  try {
    sessionStorage.removeItem(key);
    if (draft) sessionStorage.setItem(key, JSON.stringify({ version, draft }));
  } catch {
    // Storage is full or turned off. The browser still asks before it unloads the page.
  }
}
