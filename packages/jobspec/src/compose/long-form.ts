import path from 'node:path';
import { ownValue } from '@roost/shared/data';
import { cleanPath } from '@roost/shared/go-text';
import type { Range } from '../hcl/place.ts';
import type { Reading } from './reading.ts';
import { splitWords } from './shell-words.ts';
import { expandDevice, expandPort, expandVolume } from './short-forms.ts';
import { changeEntries, entriesOf, listValue, mapValue, recordValue, textIn, textValue, type Value } from './value.ts';

export interface Surroundings {
  readonly reading: Reading;
  /** Where relative paths start. */
  readonly folder: string;
}

type Rewrite = (value: Value, around: Surroundings) => Value;

/**
 * Gives everything that Compose lets one write in several ways a single shape, and makes paths absolute, so that files
 * can be merged. What has a wrong shape is left for the translation to name.
 */
export function inLongForm(document: Value, around: Surroundings): Value {
  const labelled = each(byKey({ labels: asMap }));
  const stored = each(byKey({ labels: asMap, file: asPath }));
  const rewrites = { services: each(service), volumes: labelled, networks: labelled, secrets: stored, configs: stored };
  return byKey(rewrites)(document, around);
}

export function absolutePath(written: string, { folder, reading }: Surroundings): string {
  const home = reading.request.environment.HOME;
  return path.resolve(folder, home && written.startsWith('~') ? path.join(home, written.slice(1)) : written);
}

function byKey(rewrites: Readonly<Record<string, Rewrite>>): Rewrite {
  return (value, around) =>
    changeEntries(value, (part, key) => {
      const rewrite = part.tag === 'reset' ? undefined : ownValue(rewrites, key);
      return rewrite ? { ...rewrite(part, around), tag: part.tag } : part;
    });
}

function each(rewrite: Rewrite): Rewrite {
  return (value, around) => changeEntries(value, (part) => rewrite(part, around));
}

/** A list whose short items `expand` writes out, and whose long items then go through `finish`. */
function listOf(expand: (text: string, at: Range, reading: Reading) => Value[], finish?: Rewrite): Rewrite {
  return (value, around) => {
    if (value.kind !== 'list') return value;
    const items = value.items.flatMap((item) =>
      item.kind === 'text' && !item.tag ? expand(item.text, item.at, around.reading) : [item],
    );
    return listValue(value.at, finish ? items.map((item) => finish(item, around)) : items);
  };
}

function asList(value: Value): Value {
  return value.kind === 'text' ? listValue(value.at, [textValue(value.at, value.text)]) : value;
}

function asPath(value: Value, around: Surroundings): Value {
  if (value.kind !== 'text' || value.text === '') return value;
  return { ...value, text: absolutePath(value.text, around), wasRelative: !/^[/~]/.test(value.text) };
}

function keyed(value: Value, { reading }: Surroundings, entryOf: (text: string, at: Range) => [string, Value]): Value {
  if (value.kind !== 'list') return value;
  const entries = value.items.flatMap((item) => {
    if (item.kind === 'text') return [entryOf(item.text, item.at)];
    const hint = 'In a list, write NAME=value, and put the whole item in quotes if it holds ": ".';
    return reading.problem(item.at, 'This item must be text.', hint) ?? [];
  });
  return mapValue(value.at, entries);
}

function asMap(value: Value, around: Surroundings): Value {
  return keyed(value, around, (text, at) => {
    const equals = text.indexOf('=');
    return equals < 0 ? [text, { at, kind: 'null' }] : [text.slice(0, equals), textValue(at, text.slice(equals + 1))];
  });
}

function asWords(value: Value, { reading }: Surroundings): Value {
  if (value.kind !== 'text') return value;
  const { at } = value;
  const split = splitWords(value.text);
  if (!split) reading.problem(at, 'This command has a quote that is never closed.', 'Or write it as a list.');
  if (split?.stoppedAt) {
    const message = `The command on line ${reading.placeOf(at).line} ends at "${split.stoppedAt}", as under Compose: no shell runs it.`;
    reading.notice(at, message, `To run all of it, write sh -c '…'.`);
  }
  return listValue(at, split?.words.map((word) => textValue(at, word)) ?? []);
}

function asHosts(value: Value): Value {
  const joined = (name: string, address: Value): Value =>
    address.kind === 'text' ? textValue(address.at, `${name}=${address.text.replace(/^\[(.*)\]$/, '$1')}`) : address;
  if (value.kind === 'list') {
    const items = value.items.map((item) => {
      const [, name, address] = /^([^=:]+)[=:](.+)$/.exec(textIn(item) ?? '') ?? [];
      return name && address ? joined(name, textValue(item.at, address)) : item;
    });
    return listValue(value.at, items);
  }
  const items = entriesOf(value).flatMap(([name, addresses]) =>
    (addresses.kind === 'list' ? addresses.items : [addresses]).map((address) => joined(name, address)),
  );
  return value.kind === 'map' ? listValue(value.at, items) : value;
}

function asMount(value: Value, around: Surroundings): Value {
  const target: Rewrite = (part) => (part.kind === 'text' ? textValue(part.at, cleanPath(part.text)) : part);
  return byKey(textIn(value, 'type') === 'bind' ? { target, source: asPath } : { target })(value, around);
}

const files = listOf((file, at) => [recordValue(at, { path: file })], byKey({ path: asPath }));
const grants = listOf((source, at) => [recordValue(at, { source })]);

const service = byKey({
  annotations: asMap,
  command: asWords,
  configs: grants,
  depends_on: (value, around) =>
    keyed(value, around, (name, at) => [name, recordValue(at, { condition: 'service_started' })]),
  deploy: byKey({ labels: asMap }),
  devices: listOf(expandDevice),
  dns: asList,
  dns_search: asList,
  entrypoint: asWords,
  env_file: (value, around) => files(asList(value), around),
  environment: asMap,
  extra_hosts: asHosts,
  healthcheck: byKey({
    test: (value) => (value.kind === 'text' ? listValue(value.at, [textValue(value.at, 'CMD-SHELL'), value]) : value),
  }),
  label_file: (value, around) => files(asList(value), around),
  labels: asMap,
  networks: (value, around) => keyed(value, around, (name, at) => [name, { at, kind: 'null' }]),
  ports: listOf(expandPort),
  secrets: grants,
  sysctls: asMap,
  tmpfs: asList,
  volumes: listOf(expandVolume, asMount),
});
