import type { NumberValue } from '../number.ts';

/** `0.digits × 10^point`, with no zero at either end of the digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

/** A number without its sign, as Go's %e, %f or %g writes it. */
export function formatFloat(number: NumberValue, letter: string, precision: number | undefined): string {
  const digits = number.digits === 0n ? '' : String(number.digits).replace('-', '');
  const exact = { digits, point: digits.length + number.exponent };
  const places = precision ?? 6;
  if (letter === 'f') return positional(round(exact, exact.point + places), places);
  if (letter === 'e') return scientific(round(exact, places + 1), places);
  const shown = precision === undefined ? exact : round(exact, Math.max(1, precision));
  const exponent = shown.point - 1;
  if (exponent < -4 || exponent >= Math.max(1, places)) return scientific(shown, shown.digits.length - 1);
  return positional(shown, Math.max(0, shown.digits.length - shown.point));
}

/** To `count` digits. A tie goes to the even neighbour: 0.5 gives 0, and 1.5 gives 2. */
function round(decimal: Decimal, count: number): Decimal {
  const { digits, point } = decimal;
  if (count >= digits.length) return decimal;
  if (count < 0) return { digits: '', point: 0 };
  const kept = BigInt(digits.slice(0, count));
  const dropped = digits.slice(count);
  const rounded = dropped > '5' || (dropped === '5' && kept % 2n === 1n) ? kept + 1n : kept;
  if (rounded === 0n) return { digits: '', point: 0 };
  return { digits: String(rounded).replace(/0+$/, ''), point: point + String(rounded).length - count };
}

function positional({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits;
  return places === 0 ? whole : `${whole}.${fraction.padEnd(places, '0')}`;
}

function scientific({ digits, point }: Decimal, places: number): string {
  const exponent = digits === '' ? 0 : point - 1;
  const suffix = `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
  return positional({ digits, point: 1 }, places) + suffix;
}
