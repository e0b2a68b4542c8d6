import { type Json, type JsonObject, ownValue } from '@roost/shared/data';
import type { Job } from '@roost/shared/job';
import type { DiffType, FieldDiff, GroupDiff, JobDiff, ObjectDiff } from '@roost/shared/wire/job-diff';
import { hideInJob, redacted } from '../../hide-in-job.ts';
import { isSecretFlag, isSecretName } from '../../secrets.ts';
import { isList, isObject } from './json-values.ts';
import { jobToNomad } from './to-nomad.ts';

export interface DiffOptions {
  /** Also lists the unchanged fields of whatever changed, for `job plan -verbose`. */
  readonly isContextual?: boolean;
}

type Showing = DiffOptions & { readonly sensitive: readonly string[] };

/** Compares two versions of a job in the words of Nomad's plan. A secret shows only as having changed. */
export function diffJobs(before: Job | undefined, after: Job | undefined, given: DiffOptions = {}): JobDiff {
  const options = { ...given, sensitive: [...(before?.sensitive ?? []), ...(after?.sensitive ?? [])] };
  const jobs = mapPair([before, after], comparableJob);
  const groups = pairUp(partsOf(jobs, 'TaskGroups')).map((pair) => diffGroup(pair, options));
  const { Type, Fields, Objects } = diffLevel(jobs, ['ID', 'TaskGroups'], groups, options);
  return { Type, ID: (after ?? before)?.id ?? '', Fields, Objects, TaskGroups: groups };
}

type Pair<T> = readonly [before: T | undefined, after: T | undefined];

/** An object as a diff sees it: flat fields, and named objects inside. */
interface Outline {
  readonly name: string;
  /** Tells which of the other version's objects is the same one. */
  readonly identity: string;
  readonly fields: ReadonlyMap<string, string>;
  readonly objects: readonly Outline[];
}

/** The job's update block only repeats its groups', apart from what was kept of it. */
function comparableJob(job: Job): JsonObject {
  const kept = job.keptFields.filter(({ path }) => path[0] === 'Update').map(({ path, value }) => [path[1], value]);
  return { ...jobToNomad(job), Sensitive: null, Update: kept.length > 0 ? Object.fromEntries(kept) : null };
}

function diffGroup(groups: Pair<JsonObject>, options: Showing): GroupDiff {
  const tasks = pairUp(partsOf(groups, 'Tasks')).map((pair) => diffLevel(pair, ['Name'], [], options));
  // Each task shows the restart policy that applies to it.
  const restart = mapPair(groups, (group) => ({ ...group, RestartPolicy: keptRestartOf(group) }));
  return { ...diffLevel(restart, ['Name', 'Tasks'], tasks, options), Tasks: tasks };
}

function keptRestartOf({ RestartPolicy: restart }: JsonObject): Json {
  return isObject(restart) && restart.RenderTemplates ? { RenderTemplates: restart.RenderTemplates } : null;
}

/** A job, group or task, which also counts as edited when one of its `parts` is. */
function diffLevel(
  pair: Pair<JsonObject>,
  skipped: readonly string[],
  parts: readonly ObjectDiff[],
  options: Showing,
): ObjectDiff {
  const outlines = mapPair(pair, (object) =>
    outlineOf(nameOf(object), Object.fromEntries(Object.entries(object).filter(([key]) => !skipped.includes(key)))),
  );
  const diff = diffOutlines(outlines, options);
  return diff.Type === 'None' && parts.some(isChange) ? { ...diff, Type: 'Edited' } : diff;
}

function diffOutlines(pair: Pair<Outline>, options: Showing): ObjectDiff {
  const [before, after] = pair;
  const names = new Set([...(before?.fields.keys() ?? []), ...(after?.fields.keys() ?? [])]);
  const fields = [...names].sort().map((name) => diffField(name, pair, options));
  const objects = pairBy(
    mapPair(pair, (outline) => outline.objects),
    (outline) => outline.identity,
  )
    .map((inner) => diffOutlines(inner, options))
    .filter(isChange);
  const type = typeOf(pair, objects.length > 0 || fields.some(isChange));
  // Without the field that tells it from its siblings, a change would not say which file it is in.
  const label = ownValue(labelKeys, (after ?? before)?.name ?? '');
  const shown = fields.filter(
    (field) => isChange(field) || (type !== 'None' && (options.isContextual || field.Name === label)),
  );
  return { Type: type, Name: (after ?? before)?.name ?? '', Fields: shown, Objects: objects };
}

function diffField(name: string, outlines: Pair<Outline>, { sensitive }: Showing): FieldDiff {
  const pair = mapPair(outlines, (outline) => outline.fields.get(name));
  const isSecret = outlines.some((outline) => outline && holdsSecret(name, outline));
  const isContent = outlines.some((outline) => outline?.name === 'File') && name.startsWith('Data');
  // A member of a set is filed under its own value, after the null character.
  const [Name = name] = name.split('\0', 1);
  const [Old = '', New = ''] = mapPair(pair, (value) => {
    if (isContent) return `<${Buffer.byteLength(value, name === 'Data' ? 'utf8' : 'base64')} bytes>`;
    return isSecret ? redacted : hideInJob(Name, value, sensitive);
  });
  return { Type: typeOf(pair, pair[0] !== pair[1]), Name, Old, New };
}

/** Goes by the name that the user gave: a variable's name, or the flag before an argument. */
function holdsSecret(field: string, { name, fields }: Outline): boolean {
  if (name === 'EnvSource') return field === 'Value' && isSecretName(fields.get('Name') ?? '');
  const [, list, position] = /^(args|entrypoint|Args|healthchecks\[0\]\[test\])\[(\d+)\]$/.exec(field) ?? [];
  return list !== undefined && isSecretFlag(fields.get(`${list}[${Number(position) - 1}]`) ?? '');
}

function typeOf([before, after]: Pair<unknown>, isEdited: boolean): DiffType {
  if (before === undefined) return after === undefined ? 'None' : 'Added';
  if (after === undefined) return 'Deleted';
  return isEdited ? 'Edited' : 'None';
}

function isChange(diff: { readonly Type: DiffType }): boolean {
  return diff.Type !== 'None';
}

const flatMaps = new Set([
  'Env',
  'Meta',
  'CanaryMeta',
  'TaggedAddresses',
  'Header',
  'GetterOptions',
  'GetterHeaders',
  'Labels',
  'Args',
  'PortOrder',
  'HeaderOrder',
]);

const singularNames: Readonly<Record<string, string>> = {
  Actions: 'Action',
  Affinities: 'Affinity',
  Anchors: 'Anchor',
  Artifacts: 'Artifact',
  Checks: 'Check',
  Constraints: 'Constraint',
  DynamicPorts: 'Dynamic Port',
  EnvSources: 'EnvSource',
  Files: 'File',
  Items: 'Item',
  Networks: 'Network',
  ReservedPorts: 'Static Port',
  Services: 'Service',
  Spreads: 'Spread',
  Templates: 'Template',
  VolumeMounts: 'VolumeMount',
};

const labelKeys: Readonly<Record<string, string>> = {
  Anchor: 'Name',
  File: 'Path',
  Item: 'Path',
  StartsAfter: 'Group',
  VariableFiles: 'Destination',
};

function outlineOf(name: string, object: JsonObject): Outline {
  const fields = new Map<string, string>();
  const objects: Outline[] = [];
  for (const [key, value] of Object.entries(object)) {
    if (value === null || value === undefined || value === '') continue;
    if (typeof value !== 'object' || flatMaps.has(key)) for (const field of flatten(key, value)) fields.set(...field);
    else if (isList(value)) objects.push(...outlinesOfList(key, value));
    else if (key === 'Volumes') objects.push(...outlinesOfList('Volume', Object.values(value).filter(isObject)));
    else if (key !== 'Config') objects.push(outlineOf(key, value));
    else
      objects.push(
        leaf(
          key,
          Object.entries(value).flatMap(([setting, part]) => flatten(setting, part)),
        ),
      );
  }
  return { name, identity: `${name}\0${identityOf(name, object, fields)}`, fields, objects };
}

function identityOf(name: string, object: JsonObject, fields: Outline['fields']): string {
  if (name === 'Constraint' || name === 'Affinity') return String([...fields]);
  const label = ownValue(labelKeys, name);
  if (label !== undefined) return textOf(object[label] ?? '');
  if (name === 'Template') return textOf(object.DestPath ?? '');
  if (name === 'VolumeMount') return textOf(object.Destination ?? '');
  if (name === 'Spread') return textOf(object.Attribute ?? '');
  if (name === 'SpreadTarget') return textOf(object.Value ?? '');
  // Their order matters, so they are matched by position.
  return name === 'EnvSource' ? '' : nameOf(object);
}

function outlinesOfList(key: string, items: readonly Json[]): Outline[] {
  if (items.every(isObject)) return items.map((item) => outlineOf(ownValue(singularNames, key) ?? key, item));
  return [
    leaf(
      key,
      items.map(textOf).map((item) => [`${key}\0${item}`, item]),
    ),
  ];
}

function leaf(name: string, fields: readonly (readonly [string, string])[]): Outline {
  return { name, identity: name, fields: new Map(fields), objects: [] };
}

/** Names such as `args[0]` and `labels[0][team]`. */
function flatten(name: string, value: Json | undefined): [string, string][] {
  if (value === null || value === undefined) return [];
  if (typeof value !== 'object') return [[name, String(value)]];
  return Object.entries(value).flatMap(([key, part]) => flatten(`${name}[${key}]`, part));
}

function nameOf(object: JsonObject): string {
  return textOf(object.Name ?? object.Label ?? '');
}

function textOf(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function partsOf(pair: Pair<JsonObject>, key: string): Pair<JsonObject[]> {
  return mapPair(pair, (object) => [object[key]].flat().filter(isObject));
}

function pairUp(lists: Pair<readonly JsonObject[]>): Pair<JsonObject>[] {
  return pairBy(lists, nameOf);
}

/** Matches the items of two lists. Those with the same identity are matched in order. */
function pairBy<Item>([before = [], after = []]: Pair<readonly Item[]>, keyOf: (item: Item) => string): Pair<Item>[] {
  const unmatched = new Map<string, Item[]>();
  for (const item of before) {
    const identity = keyOf(item);
    unmatched.set(identity, [...(unmatched.get(identity) ?? []), item]);
  }
  const pairs = after.map((item): Pair<Item> => [unmatched.get(keyOf(item))?.shift(), item]);
  return [...pairs, ...[...unmatched.values()].flat().map((item): Pair<Item> => [item, undefined])];
}

function mapPair<From, To>([before, after]: Pair<From>, convert: (side: From) => To | undefined): Pair<To> {
  return [before === undefined ? undefined : convert(before), after === undefined ? undefined : convert(after)];
}
