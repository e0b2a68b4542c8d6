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
  const roundTo = (count: number): Decimal => round(exact, count, binaryErrorOf(number));
  if (letter === 'f') return positional(roundTo(exact.point + places), places);
  if (letter === 'e') return scientific(roundTo(places + 1), places);
  const shown = precision === undefined ? exact : roundTo(Math.max(1, precision));
  const exponent = shown.point - 1;
  if (exponent < -4 || exponent >= Math.max(1, places)) return scientific(shown, shown.digits.length - 1);
  return positional(shown, Math.max(0, shown.digits.length - shown.point));
}

const mantissaBits = 512;

/** Nomad holds a number in binary, where 0.15 is a little more (1), 0.35 a little less (-1) and 0.25 exact (0). */
function binaryErrorOf({ digits, exponent }: NumberValue): number {
  if (exponent >= 0) return 0;
  const bitsOf = (integer: bigint): number => integer.toString(2).length;
  const numerator = digits < 0n ? -digits : digits;
  const denominator = 10n ** BigInt(-exponent);
  const scaled = numerator << BigInt(mantissaBits + bitsOf(denominator) - bitsOf(numerator));
  const divisor = bitsOf(scaled / denominator) > mantissaBits ? 2n * denominator : denominator;
  const remainder = scaled % divisor;
  if (remainder === 0n) return 0;
  return 2n * remainder > divisor ? 1 : -1;
}

/** To `count` digits. An exact tie goes to the even neighbour: 0.5 gives 0, and 1.5 gives 2. */
function round(decimal: Decimal, count: number, binaryError: number): Decimal {
  const { digits, point } = decimal;
  if (count >= digits.length) return decimal;
  if (count < 0) return { digits: '', point: 0 };
  const kept = BigInt(digits.slice(0, count));
  const dropped = digits.slice(count);
  const tieGoesUp = binaryError === 0 ? kept % 2n === 1n : binaryError > 0;
  const rounded = dropped > '5' || (dropped === '5' && tieGoesUp) ? kept + 1n : kept;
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
