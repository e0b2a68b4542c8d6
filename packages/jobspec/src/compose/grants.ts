import path from 'node:path';
import type { Mount } from '@roost/shared/driver-config';
import type { CarriedFile, VariableFiles } from '@roost/shared/task-files';
import { type Resource, variableItemOf, variablePathOf } from '../bundle.ts';
import { withoutUndefined } from '../optional.ts';
import { quote } from '../quote.ts';
import { readDockerName, safeName } from './names.ts';
import type { Project } from './project.ts';
import type { Section } from './section.ts';

/** A secret or a config, as the top of the file declares it. */
export interface Declared {
  readonly section: Section;
  /** Its name as a Secret or ConfigMap. */
  readonly name: string;
  readonly isExternal: boolean;
  readonly file: string | undefined;
  /** Only what a service uses is read. */
  readonly read: () => Uint8Array | undefined;
}

export type Declarations = Readonly<Record<'secret' | 'config', ReadonlyMap<string, Declared>>>;

export interface Grants {
  readonly mounts: Mount[];
  readonly files: CarriedFile[];
  readonly variableFiles: VariableFiles[];
  readonly secrets: Declared[];
}

const itemKey = 'value';

export function readDeclarations(root: Section, project: Project): Declarations {
  const readAll = (noun: keyof Declarations): Map<string, Declared> => {
    const section = root.child(`${noun}s`);
    return new Map(section.keys().map((key) => [key, readDeclared(section.child(key), key, noun, project)]));
  };
  return { secret: readAll('secret'), config: readAll('config') };
}

function readDeclared(section: Section, key: string, noun: keyof Declarations, project: Project): Declared {
  const { reading } = section;
  const { name, mustExist = false } = readDockerName(section, key, project.name);
  section.ignore(['labels', 'driver', 'driver_opts', 'template_driver'], 'it is for Swarm');
  const [file, variable] = [section.text('file'), section.text('environment')];
  const content = noun === 'config' && section.take('content') ? (section.text('content') ?? '') : undefined;
  if ([file, variable, content, mustExist || undefined].filter((each) => each !== undefined).length !== 1) {
    section.invalid('', `needs exactly one of file, environment${noun === 'config' ? ', content' : ''} and external.`);
  }
  const read = (): Uint8Array | undefined => {
    if (file) {
      const at = section.rangeOf('file');
      return reading.bytesOf(file, at) ?? reading.missingFile(at, `The ${noun}'s file`, file, 'Create it.');
    }
    const text = variable ? project.lookup(variable) : content;
    if (text !== undefined) return Buffer.from(text);
    const say = reading.request.toleratesMissingFiles ? 'notice' : 'invalid';
    return section[say]('environment', `names ${quote(variable ?? '')}, which is not set.`, 'Set it in .env.');
  };
  return { section, name: mustExist ? name : `${project.name}.${key}`, isExternal: mustExist, file, read };
}

/** A secret reaches its container from an encrypted variable. A config travels with the job. */
export function readGrants(service: Section, declarations: Declarations): Grants {
  const grants: Grants = { mounts: [], files: [], variableFiles: [], secrets: [] };
  for (const noun of ['secret', 'config'] as const) {
    for (const entry of service.children(`${noun}s`)) {
      const key = entry.requiredText('source');
      const target = path.posix.resolve(noun === 'secret' ? '/run/secrets' : '/', entry.text('target') ?? key);
      const owner = withoutUndefined({ uid: entry.integer('uid', 0), gid: entry.integer('gid', 0) });
      const mode = entry.fileMode('mode');
      const declared = entry.resolve('', key, noun, declarations[noun]);
      if (!declared) continue;
      const folder = `${noun === 'secret' ? 'secrets' : 'local/configs'}/${safeName(target.slice(1))}`;
      const source = `${folder}/${itemKey}`;
      grants.mounts.push({ type: 'bind', source, target, isReadOnly: true });
      if (noun === 'config' && !declared.isExternal) {
        const contentBase64 = Buffer.from(declared.read() ?? []).toString('base64');
        const isProgram = declared.file && (service.reading.request.disk.stat(declared.file)?.mode ?? 0) & 0o100;
        grants.files.push({ path: source, contentBase64, mode: mode ?? (isProgram ? 0o555 : 0o444), ...owner });
        continue;
      }
      const variable = variablePathOf(noun === 'secret' ? 'Secret' : 'ConfigMap', declared.name);
      grants.variableFiles.push({ variable, folder, mode: mode ?? 0o444, ...owner, isOptional: false });
      if (!declared.isExternal) grants.secrets.push(declared);
      else {
        const hint = `Store it: roost var put ${variable} ${itemKey}=@FILE`;
        declared.section.notice('external', `means the variable ${variable}, which its services wait for.`, hint);
      }
    }
  }
  return grants;
}

export function secretResource({ section, name, read }: Declared, namespace: string): Resource[] {
  const content = read();
  if (!content) return [];
  const items = Object.fromEntries([variableItemOf(itemKey, Buffer.from(content))]);
  const place = section.reading.placeOf(section.at);
  return [{ type: 'variable', kind: 'Secret', namespace, name, place, path: variablePathOf('Secret', name), items }];
}
