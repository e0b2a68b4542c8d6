import type { ComponentChildren, JSX } from 'preact';
import { Problem } from './problem.tsx';
import { useRun } from './use-run.ts';

interface FormProps {
  /** Of the button that submits it. */
  readonly label: string;
  readonly run: () => Promise<unknown>;
  readonly onCancel?: () => void;
  /** Puts the button beside the fields. */
  readonly isInline?: boolean;
  readonly children: ComponentChildren;
}

/** Fields that Enter submits. A refusal is shown under them, and what was typed stays. */
export function Form({ label, run, onCancel, isInline, children }: FormProps): JSX.Element {
  const { isRunning, error, start } = useRun(run);
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!isRunning) start();
  };
  return (
    <form class="stack" onSubmit={submit}>
      <div class={isInline ? 'row' : 'stack'}>
        {children}
        <div class="actions">
          <button type="submit" class={isInline ? undefined : 'primary'} aria-busy={isRunning}>
            {label}
          </button>
          {onCancel && (
            <button type="button" onClick={onCancel}>
              Cancel
            </button>
          )}
        </div>
      </div>
      {error && <Problem error={error} />}
    </form>
  );
}
