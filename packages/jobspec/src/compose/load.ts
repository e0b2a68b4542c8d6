import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { Range } from '../hcl/place.ts';
import { quote } from '../quote.ts';
import { readEnvFile } from './env-file.ts';
import { interpolateValue, type Lookup } from './interpolate.ts';
import { limits } from './limits.ts';
import { absolutePath, inLongForm, type Surroundings } from './long-form.ts';
import { merge, settled } from './merge.ts';
import type { Reading } from './reading.ts';
import { Section } from './section.ts';
import { changeEntries, entriesOf, partOf, plainOf, recordValue, textIn, type Value } from './value.ts';
import { parseYamlFile } from './yaml-file.ts';

export interface Scope extends Surroundings {
  readonly lookup: Lookup;
  /** The files and services that led here, to find a circle by. */
  readonly trail: readonly string[];
}

/** One project out of documents as they were parsed, each with its `extends` and `include` worked in. */
export function combine(documents: readonly Value[], scope: Scope): Value | undefined {
  let project: Value | undefined;
  for (const written of documents) {
    const document = prepare(written, scope);
    for (const included of includedBy(document, scope)) project = merge(project, included);
    const own = changeEntries(document, (part, key) => {
      if (key === 'services') return changeEntries(part, (_, name) => extended(document, name, scope));
      return key === 'include' ? undefined : part;
    });
    project = merge(project, own);
  }
  return project && settled(project);
}

/** The named env files, or else the folder's `.env`, behind `outer`. */
export function withEnvFiles(outer: Lookup, files: readonly string[], around: Surroundings, at?: Range): Lookup {
  const { reading, folder } = around;
  const found = new Map<string, string>();
  const usual = path.join(folder, '.env');
  // A Python environment is often a folder of that name.
  const defaults = files.length === 0 && reading.request.disk.stat(usual)?.kind === 'file' ? [usual] : [];
  for (const file of [...files, ...defaults]) {
    const source = reading.load(file, 'env', at);
    if (source) readEnvFile(source, found, outer, reading);
    else {
      const place = at && reading.placeOf(at);
      throw new RoostError('invalid', `The env file ${quote(reading.shown(file))} does not exist.`, { place });
    }
  }
  return (name) => outer(name) ?? found.get(name);
}

function prepare(written: Value, scope: Scope): Value {
  return inLongForm(interpolateValue(written, scope), scope);
}

function extended(document: Value, name: string, scope: Scope): Value | undefined {
  const { reading } = scope;
  const service = partOf(partOf(document, 'services'), name);
  const written = partOf(service, 'extends');
  if (!service || !written || written.tag === 'reset') return service;
  const long = written.kind === 'text' ? recordValue(written.at, { service: written.text }) : written;
  const reference = new Section(reading, long, written.at, `services.${name}.extends`);
  const [baseName, file] = [reference.requiredText('service'), reference.text('file')];
  reference.finish();
  reading.findings.throwProblems();

  let inner = deeper(scope, `${document.at.source.file}: ${name}`, written.at);
  let home: Value | undefined = document;
  if (file) {
    const absolute = absolutePath(file, scope);
    inner = { ...inner, folder: path.dirname(absolute) };
    const [first] = documentsIn(absolute, reference.rangeOf('file'), reading);
    home = first && prepare(first, inner);
  }
  const base = home && extended(home, baseName, inner);
  if (!base) {
    const names = entriesOf(partOf(home, 'services')).map(([other]) => other);
    const message = `${reference.path} names ${quote(baseName)}, but ${file ? quote(file) : 'this file'} has no such service.`;
    throw reading.refusal(written.at, message, didYouMean(baseName, names));
  }
  reading.grow(written.at, JSON.stringify(plainOf(base)).length);
  const own = changeEntries(service, (part, key) => (key === 'extends' ? undefined : part));
  return { ...merge(settled(base), { ...own, tag: undefined }, '/services/*'), at: service.at, tag: service.tag };
}

function includedBy(document: Value, scope: Scope): Value[] {
  const { reading } = scope;
  return new Section(reading, document, document.at, '').items('include').flatMap((item) => {
    const long = item.kind === 'text' ? recordValue(item.at, { path: item.text }) : item;
    const entry = new Section(reading, long, item.at, 'include');
    const pathsAt = (key: string): string[] =>
      (entry.take(key)?.kind === 'text' ? [entry.requiredText(key)] : entry.texts(key)).flatMap((written) => {
        if (!/^(\w+:\/\/|git@)/.test(written)) return absolutePath(written, scope);
        return entry.unsupported(key, 'Roost downloads no Compose files', 'Save the file, and name its path.') ?? [];
      });
    const [files, envFiles, [directory]] = [pathsAt('path'), pathsAt('env_file'), pathsAt('project_directory')];
    entry.finish();
    if (!files[0]) return (entry.take('path') ? undefined : entry.invalid('path', 'is missing.')) ?? [];
    const folder = directory ?? path.dirname(files[0]);
    const lookup = withEnvFiles(scope.lookup, envFiles, { reading, folder }, item.at);
    const documents = files.flatMap((file) => documentsIn(file, item.at, reading));
    const project = combine(documents, { ...deeper(scope, reading.shown(files[0]), item.at), folder, lookup });
    return project ? changeEntries(project, (part, key) => (key === 'name' ? undefined : part)) : [];
  });
}

function documentsIn(file: string, at: Range, reading: Reading): Value[] {
  const known = reading.parsedFiles.get(file);
  if (known) return known;
  const source = reading.load(file, 'yaml', at);
  if (!source) throw reading.refusal(at, `The file ${quote(reading.shown(file))} does not exist.`);
  const documents = parseYamlFile(source, reading);
  reading.parsedFiles.set(file, documents);
  return documents;
}

function deeper(scope: Scope, step: string, at: Range): Scope {
  const trail = [...scope.trail, step];
  scope.reading.grow(at, 1000);
  if (scope.trail.includes(step)) {
    const circle = trail.slice(trail.indexOf(step)).map(quote).join(' → ');
    throw scope.reading.refusal(at, `This leads in a circle: ${circle}.`);
  }
  if (trail.length <= limits.nesting) return { ...scope, trail };
  throw scope.reading.refusal(at, `extends and include go more than ${limits.nesting} deep.`, undefined, 'too-large');
}

export function writtenName(documents: readonly Value[]): Value | undefined {
  return documents.map((document) => partOf(document, 'name')).findLast((name) => textIn(name));
}
