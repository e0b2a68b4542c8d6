import path from 'node:path';
import { ownValue } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { someOf } from '@roost/shared/words';
import type { Range } from '../hcl/place.ts';
import { quote } from '../quote.ts';
import { readEnvFile, readRawEnvFile } from './env-file.ts';
import { interpolateValue, type Lookup } from './interpolate.ts';
import { limits } from './limits.ts';
import { combine, withEnvFiles, writtenName } from './load.ts';
import type { Reading } from './reading.ts';
import { Section } from './section.ts';
import { changeEntries, entriesOf, mapValue, partOf, textIn, textValue, type Value, withPart } from './value.ts';
import { parseYamlFile } from './yaml-file.ts';

/** What `docker compose config` would print. */
export interface Project {
  readonly name: string;
  readonly folder: string;
  readonly lookup: Lookup;
  /** In long form, with only the services of the chosen profiles, and their env and label files worked in. */
  readonly root: Value;
  readonly inactiveServices: ReadonlySet<string>;
}

export function readProject(reading: Reading): Project {
  const { files, cwd, environment, envFiles = [], projectDirectory } = reading.request;
  const folder = path.resolve(cwd, projectDirectory ?? path.dirname(files[0]?.file ?? '.'));
  const given = envFiles.map((file) => path.resolve(cwd, file));
  const variables = withEnvFiles((name) => ownValue(environment, name), given, { reading, folder });
  const documents = files.flatMap(({ file, text }) => parseYamlFile(reading.open(file, text, 'yaml'), reading));
  const name = projectNameOf(documents, folder, variables, reading);
  const lookup: Lookup = (variable) => (variable === 'COMPOSE_PROJECT_NAME' ? name : variables(variable));
  const whole = combine(documents, { reading, folder, lookup, trail: [] });
  reading.findings.throwProblems();
  if (!whole) {
    const names = someOf(
      files.map(({ file }) => file),
      3,
    );
    throw new RoostError('invalid', `There is nothing in ${names}.`, {
      hint: 'A Compose file starts with "services:".',
    });
  }
  if (variables('COMPOSE_FILE')) reading.notice(whole.at, 'COMPOSE_FILE has no effect: name each file with -f.');

  const written = partOf(whole, 'services') ?? mapValue(whole.at, []);
  if (entriesOf(written).length > limits.services) {
    throw reading.refusal(written.at, `A project may have ${limits.services} services.`, 'Split it.', 'too-large');
  }
  const inactiveServices = outsideProfiles(written, lookup, reading);
  const services = changeEntries(written, (service, key) =>
    inactiveServices.has(key) || key.startsWith('x-') ? undefined : withFilesRead(service, key, lookup, reading),
  );
  return { name, folder, lookup, root: withPart(whole, 'services', services), inactiveServices };
}

function projectNameOf(documents: readonly Value[], folder: string, lookup: Lookup, reading: Reading): string {
  const chosen = reading.request.projectName || lookup('COMPOSE_PROJECT_NAME');
  const written = chosen ? undefined : writtenName(documents);
  const wanted = chosen || textIn(written && interpolateValue(written, { lookup, reading })) || path.basename(folder);
  const name = wanted
    .toLowerCase()
    .replace(/[^a-z\d_-]/g, '')
    .replace(/^[_-]+/, '');
  if (name && name.length <= 63 && (!chosen || name === chosen)) return name;
  throw new RoostError('invalid', `${quote(wanted)} cannot be the name of a project.`, {
    place: written && reading.placeOf(written.at),
    hint: 'Give --project-name up to 63 lower-case letters, digits, "-" and "_", starting with a letter or digit.',
  });
}

function outsideProfiles(services: Value, lookup: Lookup, reading: Reading): Set<string> {
  const { profiles = [] } = reading.request;
  const chosen = profiles.length > 0 ? profiles : (lookup('COMPOSE_PROFILES')?.match(/[^,\s]+/g) ?? []);
  const inactive = new Set<string>();
  const known = new Set(['*']);
  for (const [name, value] of entriesOf(services)) {
    const service = new Section(reading, value, value.at, `services.${name}`);
    const own = service.texts('profiles');
    for (const profile of own) known.add(profile);
    if (own.length === 0 || chosen.some((profile) => profile === '*' || own.includes(profile))) continue;
    inactive.add(name);
    service.notice('profiles', `leaves the service out. To run it, add --profile ${quote(own[0] ?? '')}.`);
  }
  for (const profile of chosen.filter((each) => !known.has(each))) {
    reading.notice(services.at, `No service has the profile ${quote(profile)}.`, didYouMean(profile, known));
  }
  return inactive;
}

function withFilesRead(value: Value, name: string, lookup: Lookup, reading: Reading): Value {
  const service = new Section(reading, value, value.at, `services.${name}`);
  let result = changeEntries(value, (part, key) => (key === 'env_file' || key === 'label_file' ? undefined : part));
  for (const [key, filesKey] of [
    ['environment', 'env_file'],
    ['labels', 'label_file'],
  ] as const) {
    const written = service.take(key) ?? mapValue(service.at, []);
    const own = changeEntries(written, (part, variable) => {
      const inherited = key === 'environment' && part.kind === 'null' ? lookup(variable) : undefined;
      return inherited === undefined ? part : textValue(part.at, inherited);
    });
    const found = readFiles(service.children(filesKey), (variable) => lookup(variable) ?? textIn(own, variable));
    const at: Range = service.rangeOf(filesKey);
    const entries = [...found].map(([variable, text]) => [variable, textValue(at, text)] as const);
    if (own.kind === 'map') result = withPart(result, key, mapValue(own.at, [...entries, ...own.entries]));
  }
  return result;
}

function readFiles(entries: readonly Section[], lookup: Lookup): Map<string, string> {
  const found = new Map<string, string>();
  for (const entry of entries) {
    const { reading, at } = entry;
    const [file, isRequired, format] = [
      entry.requiredText('path'),
      entry.flag('required'),
      entry.oneOf('format', ['raw']),
    ];
    entry.finish();
    const source = file ? reading.load(file, 'env', at) : undefined;
    reading.grow(at, source?.text.length);
    if (source && format) readRawEnvFile(source, found, lookup);
    else if (source) readEnvFile(source, found, lookup, reading);
    else if (file && isRequired !== false) {
      reading.missingFile(at, 'The env file', file, 'Create it, or mark it with required: false.');
    }
  }
  return found;
}
