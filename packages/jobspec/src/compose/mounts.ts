import { type Mount, mountPropagations } from '@roost/shared/driver-config';
import { cleanPath } from '@roost/shared/go-text';
import { nonEmptyMap, withoutUndefined } from '../optional.ts';
import { quote } from '../quote.ts';
import type { BindUse } from './binds.ts';
import { readDockerName, safeName } from './names.ts';
import { readDriver } from './networks.ts';
import { parseBytes, type Section } from './section.ts';
import { textIn } from './value.ts';

export type Volumes = ReadonlyMap<string, Pick<Mount, 'source' | 'driver' | 'labels' | 'mustExist'>>;

export function readVolumes(section: Section, project: string): Volumes {
  return new Map(
    section.keys().map((key) => {
      const declared = section.child(key);
      const { name, mustExist } = readDockerName(declared, key, project);
      const driver = readDriver(declared, 'local', declared.text('driver'));
      return [
        key,
        withoutUndefined({ source: name, mustExist, driver, labels: nonEmptyMap(declared.textMap('labels')) }),
      ];
    }),
  );
}

/** `anonymousPrefix` names volumes that have no name, for a service that lends them to others. */
export function readMounts(service: Section, volumes: Volumes, anonymousPrefix: string | undefined): BindUse[] {
  return service.children('volumes').flatMap((entry) => {
    const type = entry.oneOf('type', ['volume', 'bind', 'tmpfs']) ?? 'volume';
    const target = entry.requiredText('target');
    if (target && !target.startsWith('/')) entry.invalid('', 'needs an absolute path in the container.');
    // Only Docker Desktop ever went by it.
    entry.take('consistency');
    entry.ignore(
      ['volume', 'bind', 'tmpfs'].filter((other) => other !== type),
      `this is a ${type} mount`,
    );
    const isReadOnly = entry.flag('read_only') ?? false;
    const options = entry.child(type);
    const own =
      type === 'bind'
        ? readBind(entry, options)
        : type === 'tmpfs'
          ? { sizeBytes: options.bytes('size') || undefined, mode: options.fileMode('mode') || undefined }
          : readVolume(entry, options, volumes, anonymousPrefix && `${anonymousPrefix}_${safeName(target.slice(1))}`);
    const source = entry.take('source');
    const mount = withoutUndefined({ type, source: '', target, isReadOnly, ...own });
    return { entry, mount, isRelative: source?.kind === 'text' && source.wasRelative === true };
  });
}

function readBind(entry: Section, options: Section): Partial<Mount> {
  options.ignore(['selinux'], 'Roost does not relabel files for SELinux');
  options.ignore(['recursive'], "Docker's default holds");
  return {
    source: entry.requiredText('source'),
    propagation: options.oneOf('propagation', mountPropagations),
    // A short form always has options, and makes a missing path. A long form without them does not.
    ...(entry.take('bind') && options.flag('create_host_path') !== false ? { creates: 'folder' } : { mustExist: true }),
  };
}

function readVolume(entry: Section, options: Section, volumes: Volumes, standIn: string | undefined): Partial<Mount> {
  options.ignore(['labels'], 'put them on the volume, at the top of the file');
  const own = { noCopy: options.flag('nocopy') || undefined, subPath: options.text('subpath') };
  if (own.subPath && /^(\/|\.\.(\/|$))/.test(cleanPath(own.subPath)))
    options.invalid('subpath', 'leads out of the volume.');
  const key = entry.text('source');
  if (key) return { ...entry.resolve('', key, 'volume', volumes), ...own };
  if (!standIn) return own;
  const hint =
    'What Compose kept in its nameless volume is not taken over. Bring it with roost volume export and import.';
  entry.notice('', `has no name, and becomes the volume ${standIn} so that it can be shared.`, hint);
  return { source: standIn, ...own };
}

/** `/path[:option,…]`. */
export function readTmpfs(service: Section): Mount[] {
  return service.items('tmpfs').map((item) => {
    const [target = '', flags = ''] = (textIn(item) ?? '').split(':');
    if (!target.startsWith('/')) service.reading.problem(item.at, `${service.path}.tmpfs needs absolute paths.`);
    let mount: Mount = { type: 'tmpfs', source: '', target: cleanPath(target), isReadOnly: false };
    for (const option of flags.split(',')) {
      const sizeBytes = option.startsWith('size=') ? parseBytes(option.slice(5)) : undefined;
      if (sizeBytes) mount = { ...mount, sizeBytes };
      else if (/^mode=0?[0-7]{3,4}$/.test(option)) mount = { ...mount, mode: Number.parseInt(option.slice(5), 8) };
      else if (option === 'ro') mount = { ...mount, isReadOnly: true };
      else if (!/^(|rw|noexec|nosuid|nodev)$/.test(option)) {
        service.reading.notice(
          item.at,
          `${service.path}.tmpfs: ${quote(option)} has no effect. Roost has size, mode and ro.`,
        );
      }
    }
    return mount;
  });
}

/** What ties a project to its node: volumes, lasting folders, and host paths that it may write data to. */
export function lastingNames(mounts: readonly Mount[]): string[] {
  const isSystemPath = /^\/($|(dev|proc|sys|run|tmp|lib|usr\/src|var\/run|etc\/(localtime|timezone))(\/|$))/;
  const lasting = mounts.filter(({ type, source, isReadOnly }) =>
    type === 'bind' ? source.startsWith('/') && !isReadOnly && !isSystemPath.test(source) : source !== '',
  );
  return [...new Set(lasting.map(({ source }) => source))].sort();
}
