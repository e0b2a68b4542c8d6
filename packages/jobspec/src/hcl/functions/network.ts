import { isIPv4, isIPv6 } from 'node:net';
import { RoostError } from '@roost/shared/errors';
import { toBigInt } from '../number.ts';
import { ArgumentError, type Budget } from '../scope.ts';
import { asExactNumber, asInteger, asString, stringValue, type Value } from '../value.ts';
import { type Arguments, define, type FunctionTable, stringList } from './define.ts';

export function networkFunctions(): FunctionTable {
  return {
    cidrhost: define('prefix, host_number', host),
    cidrnetmask: define('prefix', (args) => {
      const network = args.read(0, asNetwork);
      return stringValue(formatAddress((1n << BigInt(network.bits)) - addressCount(network), network.bits));
    }),
    cidrsubnet: define('prefix, new_bits, subnet_number', subnet),
    cidrsubnets: define('prefix, new_bits...', subnets),
  };
}

interface Network {
  readonly first: bigint;
  readonly prefixLength: number;
  /** Of an address: 32 or 128. */
  readonly bits: number;
}

function host(args: Arguments): Value {
  const network = args.read(0, asNetwork);
  const number = args.read(1, asBigInt);
  const count = addressCount(network);
  if (number >= count || number < -count) throw new ArgumentError(1, `The network has only ${count} addresses.`);
  return stringValue(formatAddress(network.first + ((number + count) % count), network.bits));
}

function subnet(args: Arguments): Value {
  const network = args.read(0, asNetwork);
  const narrow = args.read(1, (newBits) => narrowed(network, asInteger(newBits), 0));
  const number = args.read(2, asBigInt);
  const count = addressCount(network) / addressCount(narrow);
  if (number < 0n || number >= count) throw new ArgumentError(2, `The subnets are numbered from 0 to ${count - 1n}.`);
  return stringValue(formatNetwork({ ...narrow, first: network.first + number * addressCount(narrow) }));
}

function subnets(args: Arguments, budget: Budget): Value {
  const network = args.read(0, asNetwork);
  budget.charge(10 * args.values.length);
  let free = network.first;
  const prefixes = args.rest(1, (newBits) => {
    const narrow = narrowed(network, asInteger(newBits), 1);
    const size = addressCount(narrow);
    // A subnet starts at a multiple of its size, which may leave a gap before it.
    const first = ((free + size - 1n) / size) * size;
    free = first + size;
    if (free > network.first + addressCount(network))
      throw new RoostError('invalid', 'The network has no room left for this subnet.');
    return formatNetwork({ ...narrow, first });
  });
  return stringList(prefixes);
}

function narrowed(network: Network, newBits: number, minBits: number): Network {
  const maxBits = network.bits - network.prefixLength;
  if (newBits >= minBits && newBits <= maxBits) return { ...network, prefixLength: network.prefixLength + newBits };
  throw new RoostError('invalid', `This prefix can grow by ${minBits} to ${maxBits} bits.`);
}

function addressCount({ bits, prefixLength }: Omit<Network, 'first'>): bigint {
  return 1n << BigInt(bits - prefixLength);
}

function asBigInt(value: Value): bigint {
  asInteger(value);
  return toBigInt(asExactNumber(value));
}

function asNetwork(value: Value): Network {
  const [, address = '', length] = /^([\da-f:.]{2,45})\/(\d{1,3})$/i.exec(asString(value)) ?? [];
  const shape = { bits: isIPv4(address) ? 32 : 128, prefixLength: Number(length) };
  if (!(isIPv4(address) || isIPv6(address)) || shape.prefixLength > shape.bits) {
    throw new RoostError('invalid', 'Expected a network in CIDR notation, such as "10.0.0.0/24" or "fd00::/64".');
  }
  const number = BigInt(`0x${hexDigitsOf(address)}`);
  return { ...shape, first: number - (number % addressCount(shape)) };
}

function hexDigitsOf(address: string): string {
  if (isIPv4(address)) return Buffer.from(address.split('.').map(Number)).toString('hex');
  const [head = '', tail = ''] = address
    .split('::')
    .map((half) =>
      half
        .replace(/[^:]+/g, (group) => (isIPv4(group) ? hexDigitsOf(group) : group.padStart(4, '0')))
        .replaceAll(':', ''),
    );
  return head + tail.padStart(32 - head.length, '0');
}

function formatNetwork({ first, bits, prefixLength }: Network): string {
  return `${formatAddress(first, bits)}/${prefixLength}`;
}

function formatAddress(address: bigint, bits: number): string {
  const hex = address.toString(16).padStart(bits / 4, '0');
  if (bits === 32) return Buffer.from(hex, 'hex').join('.');
  // A URL writes its host in the shortest form, as RFC 5952 asks.
  return new URL(`http://[${hex.replace(/.{4}(?!$)/g, '$&:')}]`).hostname.slice(1, -1);
}
