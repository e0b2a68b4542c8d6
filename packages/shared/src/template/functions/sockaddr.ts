import { BlockList, isIP } from 'node:net';
import { ownValue } from '../../data.ts';
import { compareText } from '../../text-order.ts';
import type { Context, InterfaceAddress, Library, TemplateFunction } from '../context.ts';
import { Fault } from '../template-error.ts';
import { isList, isStruct, type Struct, type Value } from '../value.ts';
import { builtins } from './builtins.ts';
import { any, count, fixed, list, text, variadic, whole, wrongType } from './define.ts';
import { matches } from './regex.ts';

/** `sockaddr "GetPrivateIP"`: its argument is a pipeline in go-sockaddr's own set of functions. */
export const sockaddr: TemplateFunction = variadic([text], text, (first, rest, context) =>
  context.renderNested(`{{ ${[first, ...rest].join(' ')} }}`, functions),
);

const loopback = ['127.0.0.0/8', '::1/128'];
const linkLocal = ['169.254.0.0/16', 'fe80::/10'];
const rfcs: Readonly<Record<string, readonly string[]>> = {
  1918: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'],
  4193: ['fc00::/7'],
  6598: ['100.64.0.0/10'],
};
const notPublic = [
  ...[...Object.values(rfcs).flat(), ...loopback, ...linkLocal],
  ...['192.0.0.0/24', '192.0.2.0/24', '198.18.0.0/15', '198.51.100.0/24', '203.0.113.0/24', '2001:db8::/32'],
];

type Test = (entry: InterfaceAddress) => boolean;

const isForwardable: Test = (entry) => !isWithin(entry, [...loopback, ...linkLocal]);
const isPrivate: Test = (entry) => isForwardable(entry) && isWithin(entry, notPublic);
const isPublic: Test = (entry) => !isWithin(entry, notPublic);

const flags: Readonly<Record<string, Test>> = {
  // Node lists only the interfaces that are up.
  up: () => true,
  down: () => false,
  forwardable: isForwardable,
  'global unicast': isForwardable,
  loopback: (entry) => isWithin(entry, loopback),
  'link-local unicast': (entry) => isWithin(entry, linkLocal),
};

const attributes: Readonly<Record<string, (entry: InterfaceAddress) => string>> = {
  address: ({ address }) => address,
  name: ({ name }) => name,
  type: ({ address }) => `IPv${isIP(address)}`,
  string: ({ address, prefixLength }) => `${address}/${prefixLength}`,
  mask_bits: ({ prefixLength }) => String(prefixLength),
  netmask: (entry) => masked({ ...entry, address: entry.address.replace(/\d+/g, '255') }),
  network: masked,
};

const orders: Readonly<Record<string, (a: InterfaceAddress, b: InterfaceAddress) => number>> = {
  default: (a, b) => Number(b.isDefault) - Number(a.isDefault),
  private: (a, b) => Number(isPrivate(b)) - Number(isPrivate(a)),
  type: (a, b) => isIP(a.address) - isIP(b.address),
  size: (a, b) => a.prefixLength - b.prefixLength,
  name: (a, b) => compareText(a.name, b.name),
  address: (a, b) => a.address.localeCompare(b.address, 'en', { numeric: true }),
};

const functions: Library = {
  ...builtins,
  GetAllInterfaces: fixed([], ({ sources }) => sources.addresses().map(wrap)),
  GetDefaultInterfaces: fixed([], (context) => best(({ isDefault }) => isDefault, context).map(wrap)),
  GetPrivateInterfaces: fixed([], (context) => best(isPrivate, context).map(wrap)),
  GetPublicInterfaces: fixed([], (context) => best(isPublic, context).map(wrap)),
  GetPrivateIP: fixed([], (context) => best(isPrivate, context)[0]?.address ?? ''),
  GetPublicIP: fixed([], (context) => best(isPublic, context)[0]?.address ?? ''),
  GetPrivateIPs: fixed([], (context) => spaced(best(isPrivate, context))),
  GetPublicIPs: fixed([], (context) => spaced(best(isPublic, context))),
  GetInterfaceIP: fixed(
    [text],
    (name, context) => best(selector('name', name, context), context).find(isForwardable)?.address ?? '',
  ),
  GetInterfaceIPs: fixed([text], (name, context) => spaced(best(selector('name', name, context), context))),
  include: fixed([text, text, entries], (by, wanted, all, context) =>
    all.filter(selector(by, wanted, context)).map(wrap),
  ),
  exclude: fixed([text, text, entries], (by, unwanted, all, context) =>
    all.filter((entry) => !selector(by, unwanted, context)(entry)).map(wrap),
  ),
  sort: fixed([text, entries], (by, all) => sorted(all, by).map(wrap)),
  limit: fixed([count, list], (most, all) => all.slice(0, most)),
  offset: fixed([whole, list], (skipped, all) => all.slice(skipped)),
  unique: fixed([text, entries], (by, all) => {
    const values = all.map(choice(attributes, by));
    return all.filter((_, at) => values[at] !== values[at - 1]).map(wrap);
  }),
  attr: fixed(
    [text, any],
    (name, subject) => entries(isList(subject) ? subject : [subject]).map(choice(attributes, name))[0] ?? '',
  ),
  join: fixed([text, text, entries], (name, separator, all) => all.map(choice(attributes, name)).join(separator)),
};

function choice<T>(table: Readonly<Record<string, T>>, name: string): T {
  const found = ownValue(table, name.trim().toLowerCase());
  if (found === undefined) throw new Fault(`"${name}" is not one of ${Object.keys(table).join(', ')}`);
  return found;
}

function selector(by: string, wanted: string, context: Context): Test {
  const options = wanted.split('|');
  const byFlags: Test = (entry) => options.every((flag) => choice(flags, flag)(entry));
  const selectors: Readonly<Record<string, Test>> = {
    name: ({ name }) => matches(wanted, name, context),
    address: ({ address }) => matches(wanted, address, context),
    network: (entry) => isWithin(entry, options),
    rfc: (entry) =>
      isWithin(
        entry,
        options.flatMap((rfc) => choice({ ...rfcs, 6890: notPublic }, rfc)),
      ),
    size: ({ prefixLength }) => options.includes(String(prefixLength)),
    type: ({ address }) => options.some((type) => ['ip', `ipv${isIP(address)}`].includes(type.toLowerCase())),
    flag: byFlags,
    flags: byFlags,
  };
  return choice(selectors, by);
}

function best(test: Test, { sources }: Context): InterfaceAddress[] {
  return sorted(sources.addresses().filter(test), 'default,type,size');
}

function sorted(all: readonly InterfaceAddress[], by: string): InterfaceAddress[] {
  // The sort is stable, so the last key goes first.
  return by.split(',').reduceRight(
    (list, key) => {
      const compare = choice(orders, key.trim().replace(/^[+-]/, ''));
      return list.sort((a, b) => (key.trim().startsWith('-') ? compare(b, a) : compare(a, b)));
    },
    [...all],
  );
}

function spaced(all: readonly InterfaceAddress[]): string {
  return all.map(({ address }) => address).join(' ');
}

function isWithin({ address }: InterfaceAddress, networks: readonly string[]): boolean {
  const blocks = new BlockList();
  for (const network of networks) {
    const [base = '', bits] = network.split('/');
    const most = isIP(base) === 4 ? 32 : 128;
    if (!isIP(base) || !/^\d*$/.test(bits ?? '') || Number(bits) > most)
      throw new Fault('a network is written as 192.168.1.0/24');
    blocks.addSubnet(base, Number(bits ?? most), most === 32 ? 'ipv4' : 'ipv6');
  }
  return blocks.check(address, isIP(address) === 4 ? 'ipv4' : 'ipv6');
}

function masked({ address, prefixLength }: InterfaceAddress): string {
  if (address.includes(':')) throw new Fault('Roost gives network and netmask for IPv4 only');
  const maskAt = (at: number): number => 0xff00 >> Math.min(8, Math.max(0, prefixLength - 8 * at));
  return address
    .split('.')
    .map((byte, at) => Number(byte) & maskAt(at))
    .join('.');
}

function wrap({ name, address, prefixLength, isDefault }: InterfaceAddress): Struct {
  const fields = { Name: name, Address: address, Bits: BigInt(prefixLength), IsDefault: isDefault };
  return { noun: 'an address', fields, text: `${address}/${prefixLength}` };
}

function entries(value: Value): InterfaceAddress[] {
  return list(value).map((entry) => {
    const {
      Name = null,
      Address = null,
      Bits,
      IsDefault,
    } = isStruct(entry) ? entry.fields : wrongType('addresses', entry);
    return { name: text(Name), address: text(Address), prefixLength: Number(Bits), isDefault: IsDefault === true };
  });
}
