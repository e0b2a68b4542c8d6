import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Badge, Progress, type Tone } from '../parts/index.ts';

/** One line of the overview. */
export interface Item {
  readonly key: string;
  readonly tone: Tone;
  /** A word or two. */
  readonly state: string;
  readonly name: string;
  readonly href: string;
  readonly detail: ComponentChildren;
  readonly progress?: { readonly done: number; readonly total: number; readonly word: string };
  readonly actions?: ComponentChildren;
}

const mostAtFirst = 20;

export function Items({ items }: { readonly items: readonly Item[] }): JSX.Element {
  const [most, setMost] = useState(mostAtFirst);
  return (
    <>
      <ul class="concerns">
        {items.slice(0, most).map(({ key, tone, state, name, href, detail, progress, actions }) => (
          <li key={key}>
            <div class="concern">
              <div class="row">
                <a href={href}>{name}</a>
                <Badge tone={tone}>{state}</Badge>
              </div>
              <p class="muted">{detail}</p>
            </div>
            {progress && (
              <div class="concern-progress muted">
                {progress.done} of {progress.total} {progress.word}
                <Progress value={progress.done} max={progress.total} label={`Progress of ${name}`} />
              </div>
            )}
            {actions && <div class="actions">{actions}</div>}
          </li>
        ))}
      </ul>
      {items.length > most && (
        <button type="button" onClick={() => setMost(Infinity)}>
          Show {items.length - most} more
        </button>
      )}
    </>
  );
}

export function LinkButton({ href, label }: { readonly href: string; readonly label: string }): JSX.Element {
  return (
    <a class="button" href={href}>
      {label}
    </a>
  );
}
