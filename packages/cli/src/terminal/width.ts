import stringWidth from 'string-width';
import { printable } from './output.ts';

/** How many columns of the terminal a text takes once it is printed. */
export function columnsOf(text: string): number {
  // Plain ASCII spares loading Unicode's tables.
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(printable(text));
}
