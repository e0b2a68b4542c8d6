import { exitCodes } from '../command.ts';
import { type Line, print, printJson } from '../terminal/output.ts';

/** Ends a read: prints the API's value under -json, and otherwise the page, which is only then worked out. */
export async function show(
  flags: { readonly json?: boolean },
  value: unknown,
  page: () => readonly Line[] | Promise<readonly Line[]>,
): Promise<number> {
  if (flags.json) printJson(value);
  else print(await page());
  return exitCodes.ok;
}
