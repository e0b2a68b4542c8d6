import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Drafting } from './draft.ts';

/** Values for the `variable` blocks of a job in HCL. */
export function VariablesField({ drafting: { draft, change } }: { readonly drafting: Drafting }): VNode {
  const flags = Object.entries(draft.flags);
  const [startsOpen] = useState(flags.length > 0 || draft.variables !== '');
  const without = (name: string): Record<string, string> => Object.fromEntries(flags.filter(([key]) => key !== name));
  return (
    <details class="job-variables" open={startsOpen}>
      <summary>Variables</summary>
      {flags.map(([name, value]) => (
        <div key={name} class="row job-flag">
          <label class="field">
            -var {name}
            <textarea
              rows={1}
              spellcheck={false}
              value={value}
              onInput={(event) => change({ flags: { ...draft.flags, [name]: event.currentTarget.value } })}
            />
          </label>
          <button type="button" aria-label={`Remove ${name}`} onClick={() => change({ flags: without(name) })}>
            Remove
          </button>
        </div>
      ))}
      <label class="field">
        Variable file
        <textarea
          rows={3}
          spellcheck={false}
          placeholder={'name = "value"'}
          value={draft.variables}
          onInput={(event) => change({ variables: event.currentTarget.value })}
        />
      </label>
    </details>
  );
}
