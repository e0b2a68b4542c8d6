import path from 'node:path';
import { changeEntries, plainOf, textIn, type Value } from './value.ts';

/**
 * Compose's rules for one file over another. `place` is the path to both, with `*` for a user's own name. What is
 * reset stays as a marker, since it must also act on the files before these two.
 */
export function merge(base: Value | undefined, over: Value, place = ''): Value {
  if (!base || base.tag === 'reset' || over.tag || replacedWhole.test(place)) return over;
  if (over.kind === 'null') return base;
  if (base.kind === 'list' && over.kind === 'list') {
    const items = new Map([...base.items, ...over.items].map((item) => [identityOf(item, place), item]));
    return { ...over, items: [...items.values()] };
  }
  if (base.kind !== 'map' || over.kind !== 'map') return over;
  const [before, after] = [textIn(base, 'driver'), textIn(over, 'driver')];
  if (place === '/services/*/logging' && before && after && before !== after) return over;
  const entries = new Map(base.entries);
  const hasOwnNames = /^\/\w+$|\/(environment|labels|ulimits)$/.test(place);
  for (const [key, part] of over.entries) {
    entries.set(key, merge(entries.get(key), part, `${place}/${hasOwnNames ? '*' : key}`));
  }
  return { ...base, entries };
}

const replacedWhole = /^\/services\/\*\/(command|entrypoint|healthcheck\/test|(environment|labels|ulimits)\/\*)$/;

/** Two items of a list with one identity are the same thing, and the later one counts. */
function identityOf(item: Value, place: string): string {
  const part = (key: string): string | undefined => textIn(item, key);
  const whole = JSON.stringify(plainOf(item));
  switch (place) {
    case '/services/*/volumes':
    case '/services/*/devices':
      return part('target') ?? whole;
    case '/services/*/secrets':
      return path.posix.resolve('/run/secrets', part('target') ?? part('source') ?? '');
    case '/services/*/configs':
      return path.posix.resolve('/', part('target') ?? part('source') ?? '');
    case '/services/*/ports':
      return [part('host_ip') ?? '0.0.0.0', part('published'), part('target'), part('protocol') ?? 'tcp'].join(' ');
    case '/services/*/env_file':
      return part('path') ?? whole;
    case '/networks/*/ipam/config':
      return part('subnet') ?? whole;
    default:
      return whole;
  }
}

/** Drops what was reset, the tags, and the earlier of two mounts, ports or grants that are the same thing. */
export function settled(value: Value, place = ''): Value {
  const plain = { ...value, tag: undefined };
  if (plain.kind === 'list') {
    const items = plain.items.flatMap((item) => (item.tag === 'reset' ? [] : settled(item, `${place}/-`)));
    if (!/^\/services\/\*\/(volumes|devices|secrets|configs|ports|cap_add|cap_drop|dns)$/.test(place)) {
      return { ...plain, items };
    }
    return { ...plain, items: [...new Map(items.map((item) => [identityOf(item, place), item])).values()] };
  }
  return changeEntries(plain, (part, key) =>
    part.tag === 'reset' ? undefined : settled(part, `${place}/${place === '/services' ? '*' : key}`),
  );
}
