import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { printable } from './output.ts';

/** No, unless someone at a terminal says yes. */
export async function askYesOrNo(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || process.stdin.readableEnded) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close the terminal, and the question then rejects or never settles, by Node's version.
  const closed = once(terminal, 'close').then(() => '');
  const answer = await Promise.race([terminal.question(printable(`${question} [y/N] `)).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
