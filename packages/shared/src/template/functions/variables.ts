import { ownValue } from '../../data.ts';
import type { VariableEntry } from '../../lookup.ts';
import { compareText, sortedByKey } from '../../text-order.ts';
import { jobWords } from '../../words.ts';
import type { Context, Library, TemplateFunction } from '../context.ts';
import { kvItem, kvKeyOf, kvPathOf } from '../kv.ts';
import { parseVariableQuery, splitAt } from '../queries.ts';
import { Fault } from '../template-error.ts';
import { Dictionary, type Struct } from '../value.ts';
import { ask } from './ask.ts';
import { fixed, text, variadic } from './define.ts';
import { timeValue } from './time.ts';

interface Address {
  readonly path: string;
  readonly namespace?: string | undefined;
}

/** Nomad's variables, and Consul's keys, which are the variables under kv/. */
export const variableFunctions: Library = {
  nomadVar: fixed([text], (query, context) => {
    const address = parseVariableQuery(query);
    const [variable] = read(address, false, context);
    if (variable) return itemsOf(variable);
    context.waitFor(`the variable "${address.path}". Create it with: ${putCommand(address, 'KEY', context)}`);
    return null;
  }),
  nomadVarExists: fixed([text], (query, context) => read(parseVariableQuery(query), false, context).length > 0),
  nomadVarList: listing(false),
  nomadVarListSafe: listing(true),
  key: fixed([text], (query, context) => {
    const value = readKey(query, context);
    if (value !== undefined || query === '') return value ?? '';
    const put = putCommand(keyAddress(query), kvItem, context);
    context.waitFor(`the key "${query}". Bring it from Consul with roost var import, or run: ${put}`);
    return '';
  }),
  keyExists: fixed([text], (query, context) => readKey(query, context) !== undefined),
  keyOrDefault: fixed([text, text], (query, fallback, context) => readKey(query, context) || fallback),
  ls: keysUnder({ isDeep: false, isRequired: false }),
  safeLs: keysUnder({ isDeep: false, isRequired: true }),
  tree: keysUnder({ isDeep: true, isRequired: false }),
  safeTree: keysUnder({ isDeep: true, isRequired: true }),
};

function read({ path, namespace }: Address, isPrefix: boolean, context: Context): readonly VariableEntry[] {
  if (!isPrefix && path === '') throw new Fault('the path is empty');
  const { allocationId, task, namespace: own } = context.sources;
  const lookup = { kind: 'variables', allocationId, task, namespace: namespace ?? own, path, isPrefix } as const;
  const answer = ask(lookup, isPrefix ? `the variables under "${path}"` : `the variable "${path}"`, context);
  const found = answer?.kind === 'variables' ? answer.variables : [];
  for (const { items } of found) context.charge(4 + Object.keys(items).length);
  return found;
}

function putCommand({ path, namespace }: Address, item: string, { sources }: Context): string {
  return `roost var put ${jobWords({ namespace: namespace ?? sources.namespace, id: path })} ${item}=VALUE`;
}

function listing(isRequired: boolean): TemplateFunction {
  return variadic([], text, (parts, context) => {
    const address = parseVariableQuery(parts.join(''));
    const found = read(address, true, context);
    if (isRequired && found.length === 0) context.waitFor(`a variable under "${address.path}"`);
    return found.map(metadataOf);
  });
}

function metadataOf(variable: VariableEntry): Struct {
  const fields = {
    Namespace: variable.namespace,
    Path: variable.path,
    CreateIndex: BigInt(variable.createIndex),
    ModifyIndex: BigInt(variable.modifyIndex),
    CreateTime: timeValue(variable.createdAtMs),
    ModifyTime: timeValue(variable.modifiedAtMs),
  };
  return { noun: "a variable's metadata", fields, text: variable.path };
}

function itemsOf(variable: VariableEntry): Dictionary {
  const entries = sortedByKey(Object.entries(variable.items));
  const Metadata = (): Struct => metadataOf(variable);
  const Parent = (): Struct => ({
    noun: 'a variable',
    fields: { ...Metadata().fields, Items: items },
    methods: { Metadata },
  });
  const item = (key: string, value: string): Struct => ({
    noun: "a variable's item",
    fields: { Key: key, Value: value },
    methods: { Metadata, Parent, String: () => value },
    text: value,
  });
  const items = new Dictionary(entries.map(([key, value]) => [key, item(key, value)]));
  items.zero = item('', '');
  items.methods = {
    Keys: () => entries.map(([key]) => key),
    Values: () => entries.map(([, value]) => value),
    Tuples: () => entries.map(([K, V]) => ({ noun: 'a tuple', fields: { K, V } })),
    ItemsMap: () => new Dictionary(entries),
    Metadata,
    Parent,
  };
  return items;
}

/** After a key's "@" comes a datacenter, and all of them share the variables. */
function keyAddress(query: string): Address {
  return { path: kvPathOf(splitAt(query)[0]) };
}

function readKey(query: string, context: Context): string | undefined {
  const [variable] = query === '' ? [] : read(keyAddress(query), false, context);
  return variable && keyValueOf(variable);
}

function keyValueOf({ path, items }: VariableEntry): string {
  const value = ownValue(items, kvItem);
  if (value === undefined) throw new Fault(`the variable "${path}" needs an item named "${kvItem}" to serve as a key`);
  return value;
}

function keysUnder({ isDeep, isRequired }: { isDeep: boolean; isRequired: boolean }): TemplateFunction {
  return fixed([text], (query, context) => {
    if (query === '') return [];
    const { path } = keyAddress(query);
    const folder = path.endsWith('/') ? path : `${path}/`;
    const folderLength = kvKeyOf(folder)?.length;
    const pairs = read({ path: folder }, true, context)
      .map((variable) => ({ variable, Path: kvKeyOf(variable.path) ?? '' }))
      .filter(({ Path }) => !Path.endsWith('/') && (isDeep || !Path.includes('/', folderLength)))
      .sort((a, b) => compareText(a.Path, b.Path))
      .map(({ variable, Path }): Struct => {
        const indexes = { CreateIndex: BigInt(variable.createIndex), ModifyIndex: BigInt(variable.modifyIndex) };
        return {
          noun: 'a key',
          fields: { Path, Key: Path.slice(folderLength), Value: keyValueOf(variable), ...indexes },
        };
      });
    if (isRequired && pairs.length === 0) context.waitFor(`a key under "${query}"`);
    return pairs;
  });
}
