import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, asApiError } from '../data/api.ts';
import { refresh } from '../data/live.ts';
import { type Level, may } from '../data/session.ts';
import { Problem } from './problem.tsx';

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
  const [step, setStep] = useState<'ready' | 'asking' | 'running' | ApiError>('ready');
  if (!may(level, namespace)) return null;
  const start = (): void => {
    setStep('running');
    void run()
      .then(() => setStep('ready'))
      .catch((error) => setStep(asApiError(error)))
      .finally(refresh);
  };
  const close = (): void => setStep('ready');
  const isRunning = step === 'running';
  const press = (): void => (confirm ? setStep('asking') : start());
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
      {step === 'asking' && (
        <Dialog title={label} onClose={close}>
          <p>{confirm}</p>
          <div class="actions">
            <button type="button" onClick={close}>
              Cancel
            </button>
            <button type="button" class={tone ?? 'primary'} onClick={start}>
              {label}
            </button>
          </div>
        </Dialog>
      )}
      {typeof step === 'object' && (
        <Dialog title={`“${label}” did not work`} onClose={close}>
          <Problem error={step} />
          <div class="actions">
            <button type="button" onClick={close}>
              Close
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}

interface DialogProps {
  readonly title: string;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

/** Modal for as long as it is rendered. */
export function Dialog({ title, onClose, children }: DialogProps): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // Closing, unlike removing, gives the focus back.
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={ref} aria-label={title} onCancel={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}
