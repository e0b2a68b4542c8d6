import { useState } from 'preact/hooks';
import { type ApiError, asApiError } from '../data/api.ts';
import { refresh } from '../data/live.ts';

interface Run {
  readonly isRunning: boolean;
  readonly error: ApiError | undefined;
  start(): void;
  dismiss(): void;
}

/** A change that the user asks for. However it ends, the page is read again. */
export function useRun(run: () => Promise<unknown>): Run {
  const [step, setStep] = useState<'ready' | 'running' | ApiError>('ready');
  const dismiss = (): void => setStep('ready');
  return {
    isRunning: step === 'running',
    error: typeof step === 'object' ? step : undefined,
    start(): void {
      setStep('running');
      void run()
        .then(dismiss, (error) => setStep(asApiError(error)))
        .finally(refresh);
    },
    dismiss,
  };
}
