import { expect } from 'vitest';

/** For `toMatchObject` on a run of the CLI: its exit code, and something that it printed. */
export const ending = (code: number, text: string | RegExp) => ({ code, output: expect.stringMatching(text) });
