import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Level, may } from '../data/session.ts';
import { Dialog } from './dialog.tsx';
import { Problem } from './problem.tsx';
import { useRun } from './use-run.ts';

interface ActionProps {
  readonly label: string;
  readonly run: () => Promise<unknown>;
  /** A question to ask first, in a dialog whose button has the same label. */
  readonly confirm?: string;
  readonly tone?: 'primary' | 'danger';
  readonly level: Level;
  readonly namespace?: string;
  readonly disabled?: boolean;
}

/** A button that changes something. It is there only for those who may. */
export function Action({ label, run, confirm, tone, level, namespace, disabled }: ActionProps): JSX.Element | null {
  const [isAsking, setAsking] = useState(false);
  const { isRunning, error, start, dismiss } = useRun(run);
  if (!may(level, namespace)) return null;

  const cancel = (): void => setAsking(false);
  const agree = (): void => {
    setAsking(false);
    start();
  };
  const press = (): void => (confirm ? setAsking(true) : start());
  return (
    <>
      <button
        type="button"
        class={tone}
        disabled={disabled}
        aria-busy={isRunning}
        onClick={isRunning ? undefined : press}
      >
        {label}
      </button>
      {isAsking && (
        <Dialog title={label} onClose={cancel}>
          <p>{confirm}</p>
          <div class="actions">
            <button type="button" onClick={cancel}>
              Cancel
            </button>
            <button type="button" class={tone ?? 'primary'} onClick={agree}>
              {label}
            </button>
          </div>
        </Dialog>
      )}
      {error && (
        <Dialog title={`“${label}” did not work`} onClose={dismiss}>
          <Problem error={error} />
          <div class="actions">
            <button type="button" onClick={dismiss}>
              Close
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
