import type { JsonPath } from '@roost/shared/data';
import type { JobSource } from '@roost/shared/job';
import { type Document, isAlias, isCollection, parseDocument, type ScalarTag, stringify, visit } from 'yaml';
import { resolvePlain } from '../kubernetes/tree.ts';

/** A value to set. `undefined` removes the field. */
export type ManifestEdit = readonly [JsonPath, unknown];

/** Changes fields of a job's manifest, and keeps its comments and its order. */
export function editManifest(source: JobSource, edits: readonly ManifestEdit[]): JobSource {
  const plain = manifestData(source);
  const needed = edits.filter(([path, value]) => JSON.stringify(valueAt(plain, path)) !== JSON.stringify(value));
  if (needed.length === 0) return source;
  const document = parse(source);
  expandAliases(document);
  for (const [path, value] of needed) {
    if (value === undefined) remove(document, path);
    else set(document, path, value, plain);
  }
  return { ...source, text: document.toString({ lineWidth: 0 }) };
}

export function manifestData(source: JobSource): unknown {
  return parse(source).toJS();
}

/** With no block scalars, so that every control character is escaped and no line ends in a space. */
export function toYaml(data: unknown): string {
  return stringify(data, { blockQuote: false, lineWidth: 0, aliasDuplicateObjects: false, version: '1.1' });
}

export function valueAt(data: unknown, path: JsonPath): unknown {
  return path.reduce(
    (value, key) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    data,
  );
}

/** Values are read as the manifest's own reader takes them, where 0644 is octal and `yes` is true. */
function parse({ text }: JobSource): Document {
  const document = parseDocument(text, { merge: true, compat: 'yaml-1.1', customTags: (tags) => [octal, ...tags] });
  visit(document, {
    Scalar(position, scalar) {
      if (position !== 'key' && scalar.type === 'PLAIN' && !scalar.tag)
        scalar.value = resolvePlain(scalar.source ?? '');
    },
  });
  return document;
}

/** Keeps a file mode as it was written. */
const octal: ScalarTag = {
  tag: 'tag:yaml.org,2002:int',
  default: true,
  format: 'OCT',
  test: /^0[0-7]+$/,
  identify: Number.isInteger,
  resolve: (digits) => Number.parseInt(digits, 8),
  stringify: ({ value }) => `0${Number(value).toString(8)}`,
};

/** Otherwise a change to one container's image would reach every container that shares its anchor. */
function expandAliases(document: Document): void {
  visit(document, (_, node) =>
    isAlias(node) ? document.createNode(node.toJS(document), { aliasDuplicateObjects: false }) : undefined,
  );
}

function remove(document: Document, path: JsonPath): void {
  if (document.hasIn(path)) document.deleteIn(path);
}

function set(document: Document, path: JsonPath, value: unknown, plain: unknown): void {
  for (let length = 1; length < path.length; length++) {
    // A parent may be missing, empty as in `annotations:`, or there only by way of a `<<` merge.
    const parent = path.slice(0, length);
    if (isCollection(document.getIn(parent, true))) continue;
    document.setIn(parent, document.createNode(valueAt(plain, parent) ?? {}));
  }

  document.setIn(path, typeof value === 'object' ? document.createNode(value) : value);
}
