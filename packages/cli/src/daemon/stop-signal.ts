import { inform } from '../terminal/output.ts';

/**
 * Resolves at the first SIGINT or SIGTERM; a second one ends the process at once. Call it before starting anything,
 * so that a signal during the start is not lost.
 */
export function stopSignal(further: readonly NodeJS.Signals[] = []): Promise<void> {
  return new Promise((resolve) => {
    let isStopping = false;
    const onSignal = (): void => {
      if (isStopping) process.exit(1);
      isStopping = true;
      if (process.stderr.isTTY) inform(['', 'Stopping. Press Ctrl-C again to quit at once.']);
      resolve();
    };
    for (const signal of ['SIGINT', 'SIGTERM', ...further]) process.on(signal, onSignal);
  });
}
