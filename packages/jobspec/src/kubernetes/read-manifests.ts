import { ownValue } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { isClusterWide, resourceKinds } from '@roost/shared/wire/apply';
import { someOf } from '@roost/shared/words';
import { stringify } from 'yaml';
import type { Bundle, Resource } from '../bundle.ts';
import { Budget } from '../hcl/scope.ts';
import { sourceOf } from '../hcl/source.ts';
import { evaluateHcl, isHcl, type SealedFile } from '../pools/hcl-file.ts';
import { readSection } from '../pools/hcl-resources.ts';
import { sizeOfConfig } from '../pools/host-parts.ts';
import { limits as hostLimits } from '../pools/limits.ts';
import { isNomadPool, readNomadPool } from '../pools/nomad-pool.ts';
import { quote } from '../quote.ts';
import { bindClaims, readPersistentVolume, type Storage } from './claims.ts';
import { Fields } from './fields.ts';
import { Findings, type Origin, placeIn } from './findings.ts';
import { kinds } from './kinds.ts';
import { limits } from './limits.ts';
import {
  dnsLabel,
  dnsName,
  fits,
  readAnnotations,
  readLabels,
  readName,
  readOptionalName,
  skipAnnotations,
} from './names.ts';
import { refusedKinds, skippedKinds } from './other-kinds.ts';
import { parseDocuments } from './parse-documents.ts';
import { isForTraefik } from './traefik-annotations.ts';
import { jsonOf, scalarOf, type Tree } from './tree.ts';
import { listRules, metadataRules, resourceRules } from './unused-fields.ts';

interface Options {
  /** For objects that name none. */
  readonly namespace?: string;
  /** A window must open after this. */
  readonly nowMs?: number;
}

/** Reads files whole or not at all: one error names every problem. They are YAML or JSON, or HCL with pools and host configs. */
export function readManifests(files: readonly SealedFile[], options: Options = {}): Bundle {
  let sizeBytes = 0;
  for (const { file, text, variableFiles = [] } of files) {
    // A file of variables is parsed again for each file that it goes with.
    for (const each of [{ text }, ...variableFiles]) sizeBytes += Buffer.byteLength(each.text);
    checkTotalSize(sizeBytes, file);
  }
  const names = files.map(({ file }) => file);
  const findings = new Findings(names);
  const settled = { namespace: options.namespace || 'default', nowMs: options.nowMs ?? Date.now() };
  const storage: Storage = { offers: [], wishes: [] };
  const budget = new Budget();
  const tally = { tokens: 0 };
  const objects = files.flatMap((file): (() => Resource | undefined)[] => {
    if (isHcl(file)) {
      const { sections, notices } = evaluateHcl(file, budget);
      for (const notice of notices) findings.addNotice(notice);
      return sections.map((section) => () => readSection(section, findings, settled.nowMs));
    }
    return parseDocuments(sourceOf(withCleanLines(file.text), file.file), findings, tally)
      .flatMap((document) => objectsIn(document, findings))
      .map((object) => () => readObject(object, settled, findings, storage));
  });
  if (objects.length > limits.resources) {
    throw new RoostError('too-large', `There are ${objects.length} objects, and the limit is ${limits.resources}.`, {
      hint: 'Apply them in parts.',
    });
  }
  const resources = bindClaims(readAll(objects), storage);
  checkDistinct(resources, findings);
  findings.throwProblems();
  if (resources.length === 0 && !findings.hasSkipped) {
    throw new RoostError('invalid', `There is no manifest in ${someOf(names, 3) || 'the request'}.`, {
      hint: 'A manifest has an apiVersion, a kind and a metadata.name. HCL has node_pool and host_config blocks.',
    });
  }
  return { resources, notices: findings.notices() };
}

export function checkTotalSize(sizeBytes: number, file: string): void {
  if (sizeBytes <= limits.totalBytes) return;
  throw new RoostError(
    'too-large',
    `With ${file}, the manifests are larger than the limit of ${limits.totalBytes / 2 ** 20} MiB.`,
    {
      hint: 'Apply them in parts.',
    },
  );
}

/** Counts as it goes, since a few packed files can stand for far more than they take up. */
function readAll(readers: readonly (() => Resource | undefined)[]): Resource[] {
  let unpackedBytes = 0;
  return readers.flatMap((read) => {
    const resource = read();
    if (resource?.type === 'host-config') unpackedBytes += sizeOfConfig(resource.config);
    if (unpackedBytes <= hostLimits.totalBytes) return resource ?? [];
    const message = `Unpacked, the host configs are larger than the limit of ${hostLimits.totalBytes / 2 ** 20} MiB.`;
    throw new RoostError('too-large', message, { place: resource?.place, hint: 'Apply them in parts.' });
  });
}

/** YAML ends a line at a lone CR too, and `cat *.yaml` leaves each file's byte order mark at the start of one. */
function withCleanLines(text: string): string {
  return text.replaceAll(/(\r\n?|\n)\uFEFF?/g, '\n');
}

interface Written {
  readonly origin: Origin;
  readonly root: Tree;
  /** Absent for an item of a list, which has no document to itself. */
  readonly text?: string;
}

function objectsIn(object: Written, findings: Findings): Written[] {
  const { origin, root } = object;
  const kind = textAt(root, 'kind');
  if (!kind?.endsWith('List') || (kind !== 'List' && !ownValue(kinds, kind.replace(/List$/, '')))) return [object];
  const list = new Fields({ findings, origin, title: kind }, root, root, listRules);
  const items = list.take('items');
  if (items && items.kind !== 'list') list.invalid('items', 'must be a list.');
  list.finish();
  return items?.kind === 'list' ? items.items.flatMap((item) => objectsIn({ origin, root: item }, findings)) : [];
}

function readObject(
  object: Written,
  options: Required<Options>,
  findings: Findings,
  storage: Storage,
): Resource | undefined {
  const { root } = object;
  if (isNomadPool(root)) {
    const pool = new Fields({ findings, origin: object.origin, title: 'Node pool' }, root, root);
    const resource = readNomadPool(pool);
    pool.finish();
    return resource;
  }
  const written = textAt(root, 'kind') ?? '';
  if (skippedKinds.includes(written)) {
    return void new Fields({ findings, origin: object.origin, title: '' }, root, root).skip(
      'kind',
      titleOf(root, written),
    );
  }
  if (written === 'PersistentVolume') return readVolumeObject(object, findings, storage);
  const kindName = resourceKinds.find((each) => each === written);
  const kind = ownValue(kinds, written);
  if (!kindName || !kind) return refuseKind(object, written, findings);
  const origin = { ...object.origin, mayHoldSecrets: object.origin.mayHoldSecrets || kindName === 'Secret' };
  const fields = new Fields({ findings, origin, title: titleOf(root, kindName) }, root, root, kind.rules);
  const place = fields.placeOf('kind');
  fields.take('kind');
  const apiVersion = fields.requiredText('apiVersion');
  if (apiVersion !== '' && !kind.apiVersions.includes(apiVersion)) {
    const hint = `Write apiVersion: ${kind.apiVersions[0]}, unless this is another project's kind of the same name.`;
    return fields.report('unsupported', 'apiVersion', `Roost knows no ${kindName} in ${quote(apiVersion)}.`, hint);
  }
  const metadata = fields.child('metadata', metadataRules);
  const name = readName(metadata, 'name', kind.nameForm);
  const namespace = readNamespaceOf(kindName, metadata, options.namespace);
  const annotationFields = metadata.child('annotations');
  skipAnnotations(annotationFields, (key) => isClusterWide(kindName) || isForTraefik(kindName, key));
  const resource = kind.read({
    fields,
    apiVersion,
    described: { kind: kindName, namespace, name, place },
    labels: readLabels(metadata, 'labels'),
    annotations: readAnnotations(annotationFields),
    annotationFields,
    storage,
    nowMs: options.nowMs,
    isExported: metadata.has('uid') || fields.has('status'),
    text: () => object.text ?? stringify(jsonOf(root), { version: '1.1', lineWidth: 0 }),
  });
  fields.finish();
  return resource;
}

/** It is no resource by itself, and becomes part of the claim that takes it. */
function readVolumeObject({ origin, root }: Written, findings: Findings, storage: Storage): undefined {
  const fields = new Fields({ findings, origin, title: titleOf(root, 'PersistentVolume') }, root, root, resourceRules);
  fields.take('kind');
  fields.oneOf('apiVersion', ['v1']);
  const metadata = fields.child('metadata', metadataRules);
  if (metadata.has('annotations')) metadata.skip('annotations');
  // Kubernetes takes no notice of it either.
  metadata.take('namespace');
  readPersistentVolume(fields, readName(metadata, 'name', dnsName), readLabels(metadata, 'labels'), storage);
  fields.finish();
}

function readNamespaceOf(kind: string, metadata: Fields, byDefault: string): string {
  if (!isClusterWide(kind)) return readOptionalName(metadata, 'namespace', dnsLabel) ?? byDefault;
  if (metadata.text('namespace')) metadata.ignore('namespace', `a ${kind} belongs to the whole cluster`);
  return '';
}

function refuseKind({ origin, root }: Written, kind: string, findings: Findings): undefined {
  // Text that is no manifest may be anything, a file of passwords too.
  if (!/^[a-z\d]{1,80}$/i.test(kind)) {
    const message = `This is not a Kubernetes manifest: ${kind ? 'its kind is not a plain word' : 'it has no kind'}.`;
    const hint = 'A manifest has an apiVersion, a kind and a metadata.name. Run a Nomad job file with: roost job run';
    findings.addProblem('invalid', { message, hint, place: placeIn({ ...origin, mayHoldSecrets: true }, root) });
    return;
  }
  const known = Object.keys(kinds);
  const advice = ownValue(refusedKinds, kind);
  const hint = advice ?? didYouMean(kind, known) ?? `It runs these: ${known.join(', ')}.`;
  const fields = new Fields({ findings, origin, title: titleOf(root, kind) }, root, root);
  fields.report('unsupported', 'kind', `Roost does not support the kind ${kind}${advice ? ' yet' : ''}.`, hint);
}

/** Deployments and DaemonSets are both jobs, so they share their names. */
function checkDistinct(resources: readonly Resource[], findings: Findings): void {
  const seen = new Map<string, Resource>();
  for (const resource of resources.filter(({ name }) => name !== '')) {
    const { type, kind, namespace, name, place } = resource;
    const key = [type === 'job' ? type : kind, namespace, name].join('/');
    const earlier = seen.get(key);
    seen.set(key, earlier ?? resource);
    if (!earlier) continue;
    const message = `${kind} ${quote(name)}: the ${earlier.kind} at ${earlier.place.file}:${earlier.place.line} has the same name.`;
    findings.addProblem('invalid', { message, place, hint: 'Rename or remove one of the two.' });
  }
}

function titleOf(root: Tree, kind: string): string {
  const name = textAt(root.kind === 'map' ? root.entries.get('metadata')?.value : undefined, 'name');
  return name && fits(name, dnsName) ? `${kind} ${quote(name)}` : kind;
}

function textAt(tree: Tree | undefined, key: string): string | undefined {
  const value = tree?.kind === 'map' ? scalarOf(tree.entries.get(key)?.value) : undefined;
  return typeof value === 'string' ? value : undefined;
}
