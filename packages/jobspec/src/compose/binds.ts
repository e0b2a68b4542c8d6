import path from 'node:path';
import type { Mount } from '@roost/shared/driver-config';
import { didYouMean } from '@roost/shared/suggest';
import type { CarriedFile } from '@roost/shared/task-files';
import { counted, shellWord } from '@roost/shared/words';
import { withoutUndefined } from '../optional.ts';
import { quote } from '../quote.ts';
import { type Contents, contentsAt, isWithin, signOfData } from './bind-contents.ts';
import { absolutePath } from './long-form.ts';
import { safeName } from './names.ts';
import type { Project } from './project.ts';
import type { Section } from './section.ts';

/** One service's bind mount. Its `source` is an absolute path on this machine. */
export interface BindUse {
  readonly entry: Section;
  readonly mount: Mount;
  readonly isRelative: boolean;
}

/** What takes the place of a source, for every service that mounts it. */
export interface Bind {
  readonly mount: Pick<Mount, 'type' | 'source' | 'subPath' | 'creates' | 'mode'>;
  readonly files: readonly CarriedFile[];
}

const ways = ['carry', 'folder', 'host'] as const;
interface Choice {
  readonly way: (typeof ways)[number];
  readonly why: string;
}

interface Subject {
  readonly project: Project;
  /** The first mount of it, where its note goes. */
  readonly entry: Section;
  readonly source: string;
  /** Relative to the project's folder. */
  readonly relative: string;
  readonly contents: Contents;
  readonly writtenAt: readonly string[];
}

/** Decides for each source whether it travels with the job or becomes a lasting folder. Host paths are left out. */
export function planBinds(
  uses: readonly BindUse[],
  settings: Section,
  project: Project,
  secretFiles: readonly string[],
): Map<string, Bind> {
  const { reading } = settings;
  const chosen = readChoices(settings, uses, project);
  const binds = new Map<string, Bind>();
  for (const source of new Set(uses.map(({ mount }) => mount.source))) {
    const own = uses.filter(({ mount }) => mount.source === source);
    const { entry } = own.find(({ isRelative }) => isRelative) ?? own[0] ?? { entry: settings };
    const way = chosen.get(source) ?? (own.some(({ isRelative }) => isRelative) ? undefined : 'host');
    if (way === 'host') {
      noteHostPath(entry, source, project, chosen.has(source));
      continue;
    }
    // What one service writes, another may read through a mount of a part of it.
    const writers = uses.filter(
      ({ mount, isRelative }) => !mount.isReadOnly && isRelative && isWithin(source, mount.source),
    );
    const writtenAt = [...own, ...writers].flatMap(({ mount }) =>
      mount.isReadOnly ? [] : path.join(mount.target, path.relative(mount.source, source)),
    );
    const contents = contentsAt(source, reading.request.disk);
    const subject = { project, entry, source, relative: path.relative(project.folder, source), contents, writtenAt };
    const choice = way ? { way, why: 'x-roost says so' } : (earlierChoice(subject) ?? choose(subject));
    binds.set(source, choice.way === 'carry' ? carry(subject, choice, secretFiles) : keep(subject, choice));
  }
  return binds;
}

function readChoices(settings: Section, uses: readonly BindUse[], { folder }: Project): Map<string, Choice['way']> {
  const sources = uses.map(({ mount }) => mount.source);
  const choices = new Map<string, Choice['way']>();
  for (const key of settings.keys()) {
    const source = absolutePath(key, { reading: settings.reading, folder });
    const way = settings.oneOf(key, ways);
    if (way) choices.set(source, way);
    const hint = didYouMean(
      key,
      sources.map((each) => written(path.relative(folder, each))),
    );
    if (!sources.includes(source)) settings.notice(key, 'has no effect: no service mounts that path.', hint);
  }
  return choices;
}

/** The files here come and go, and a mount that followed them would hide data or lose it. */
function earlierChoice(subject: Subject): Choice | undefined {
  const earlier = earlierMounts(subject);
  if (earlier.some(({ source }) => source === carriedPathOf(subject))) return { way: 'carry', why: 'it did before' };
  const folder = earlierFolder(subject);
  // A file that was forgotten got a folder in its place, as under Docker. That folder must not keep the file out.
  if (!folder || (subject.contents.kind === 'file' && folder.creates !== 'file')) return undefined;
  return { way: 'folder', why: 'it was one before' };
}

function earlierMounts({ entry }: Subject): Mount[] {
  const tasks = (entry.reading.request.earlierJobs ?? []).flatMap(({ groups }) =>
    groups.flatMap((group) => group.tasks),
  );
  return tasks.flatMap(({ config }) => (config.driver === 'docker' && config.mounts) || []);
}

function earlierFolder(subject: Subject): Mount | undefined {
  const [asFile, asFolder] = [folderMountOf(subject, true), folderMountOf(subject, false)];
  return earlierMounts(subject).find(
    ({ type, source, subPath, creates }) =>
      type === 'folder' && source === asFile.source && subPath === (creates === 'file' ? asFile : asFolder).subPath,
  );
}

function choose({ source, contents, writtenAt }: Subject): Choice {
  const isWritten = writtenAt.length > 0;
  const isEmptyFolder = contents.isEmpty && contents.kind === 'folder';
  const sign = contents.obstacle ?? (isWritten || isEmptyFolder ? signOfData(source, contents, writtenAt) : undefined);
  if (sign) return { way: 'folder', why: sign };
  return { way: 'carry', why: isWritten ? 'it is small and shows no sign of data' : 'it is small and read-only' };
}

function carry(subject: Subject, { why }: Choice, secretFiles: readonly string[]): Bind {
  const { entry, source, relative, contents, writtenAt } = subject;
  const { reading, at } = entry;
  const name = quote(written(relative));
  const mount = { type: 'bind', source: carriedPathOf(subject) } as const;
  const secret = secretFiles.find((file) => isWithin(file, source));
  const obstacle = contents.obstacle ?? (secret && `the secret ${quote(reading.shown(secret))} would be in the job`);
  if (obstacle) {
    const hint = `Put that right, or ${override(relative, 'folder')}`;
    reading.problem(at, `${name} is to travel with the job, as ${why}, but ${obstacle}.`, hint);
    return { mount, files: [] };
  }
  const files = contents.entries.map(({ path: inner, kind, mode, uid, gid }): CarriedFile => {
    const bytes = kind === 'file' ? Buffer.from(reading.bytesOf(path.join(source, inner), at) ?? []) : undefined;
    if (bytes?.includes('PRIVATE KEY-----') || path.basename(inner || source) === '.env') {
      const message = `Whoever can read the job can read ${quote(written(path.join(relative, inner)))}, which travels with it.`;
      reading.notice(at, message, 'If it is secret, give it to the service under "secrets:".');
    }
    // Owners and umasks differ between checkouts, which must not replace a container. A private file needs its owner.
    const access = mode & 0o004 ? { mode: mode & 0o100 ? 0o755 : 0o644 } : { mode, uid, gid };
    return withoutUndefined({
      path: path.join(mount.source, inner),
      contentBase64: bytes?.toString('base64'),
      ...access,
    });
  });
  const count = counted(files.filter((file) => file.contentBase64 !== undefined).length, 'file');
  const caveat = writtenAt.length > 0 ? ' What a container writes there is lost when it is replaced.' : '';
  const hint = `To keep it on the node instead, ${override(relative, 'folder')}`;
  reading.notice(at, `${name} travels with the job (${count}), as ${why}.${caveat}`, hint);
  return { mount, files };
}

function keep(subject: Subject, { why }: Choice): Bind {
  const { entry, source, relative, contents } = subject;
  const { reading } = entry;
  const earlier = earlierFolder(subject);
  const isFile = contents.kind === 'file' || (contents.kind === 'missing' && earlier?.creates === 'file');
  const mount = folderMountOf(subject, isFile);
  const where = `${mount.subPath ? `${quote(mount.subPath)} in ` : ''}the lasting folder ${mount.source} on the node`;
  let message = `${quote(written(relative))} becomes ${where}, as ${why}.`;
  let hint = `To send it with the job instead, ${override(relative, 'carry')}`;
  if (!contents.isEmpty) {
    const command = importCommand(subject, mount.source);
    message += ' What it holds here is NOT copied.';
    hint = `${earlier ? 'If you have not yet, bring' : 'Before the first apply, bring'} it over with \`${command}\`. To use it where it is, ${override(relative, 'host')}`;
  } else if (contents.kind === 'missing' && !isFile && /\w\.(?!d$)[a-z]\w{0,5}$/.test(path.basename(source))) {
    hint = 'If it is meant to be a file, create it and apply again.';
  }
  reading.notice(entry.at, message, hint);
  return { mount, files: [] };
}

/** A lone file is packed first, since `volume import` would take it for an archive. */
function importCommand({ project, entry, relative, contents }: Subject, name: string): string {
  const { top, rest } = splitAtTop(relative);
  const local = entry.reading.shown(path.resolve(project.folder, top));
  const command = `roost volume import --kind folder --node NODE ${name}`;
  if (rest || contents.kind !== 'file') return `${command} ${shellWord(local.replace(/^-/, './-'))}`;
  return `tar -c -C ${shellWord(path.dirname(local))} ${shellWord(`./${path.basename(local)}`)} | ${command} -`;
}

function noteHostPath(entry: Section, source: string, { folder, lookup }: Project, isChosen: boolean): void {
  const home = lookup('HOME');
  const isLocal = [folder, home ?? folder].some((each) => each !== '/' && isWithin(source, each));
  if (!isChosen && !isLocal) return;
  const hint = isChosen
    ? undefined
    : `To send it with the job instead, set x-roost: {binds: {${quote(source)}: carry}}`;
  entry.reading.notice(
    entry.at,
    `${quote(source)} is mounted from that path on the node, which must allow host paths.`,
    hint,
  );
}

/** `./data/db` is `db` in the folder PROJECT.data, so that mounts of a folder and of its parts see the same files. */
function folderMountOf({ project, relative }: Subject, isFile: boolean): Bind['mount'] {
  const { top, rest } = splitAtTop(relative);
  return withoutUndefined({
    type: 'folder',
    source: `${project.name}.${safeName(top)}`,
    subPath: rest || (isFile ? path.basename(top) : undefined),
    creates: isFile ? 'file' : undefined,
    // Traefik refuses a store of certificates that others can read.
    mode: isFile && path.basename(relative) === 'acme.json' ? 0o600 : undefined,
  });
}

function splitAtTop(relative: string): { top: string; rest: string } {
  const parts = relative.split('/');
  const length = parts.lastIndexOf('..') + 2;
  return { top: parts.slice(0, length).join('/'), rest: parts.slice(length).join('/') };
}

function carriedPathOf({ relative }: Subject): string {
  return `local/binds/${safeName(relative)}`;
}

function written(relative: string): string {
  return /^\.\.(\/|$)/.test(relative) ? relative : `./${relative}`;
}

function override(relative: string, way: Choice['way']): string {
  return `set x-roost: {binds: {${quote(written(relative))}: ${way}}}`;
}
