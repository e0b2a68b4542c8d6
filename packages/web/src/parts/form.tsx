import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type ApiError, asApiError } from '../data/api.ts';
import { refresh } from '../data/live.ts';
import { Problem } from './problem.tsx';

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
  const [step, setStep] = useState<'ready' | 'running' | ApiError>('ready');
  const submit = (event: Event): void => {
    event.preventDefault();
    if (step === 'running') return;
    setStep('running');
    void run()
      .then(() => setStep('ready'))
      .catch((error) => setStep(asApiError(error)))
      .finally(refresh);
  };
  return (
    <form class="stack" onSubmit={submit}>
      <div class={isInline ? 'row' : 'stack'}>
        {children}
        <div class="actions">
          <button type="submit" class={isInline ? undefined : 'primary'} aria-busy={step === 'running'}>
            {label}
          </button>
          {onCancel && (
            <button type="button" onClick={onCancel}>
              Cancel
            </button>
          )}
        </div>
      </div>
      {typeof step === 'object' && <Problem error={step} />}
    </form>
  );
}
