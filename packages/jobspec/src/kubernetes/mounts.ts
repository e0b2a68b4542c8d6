import path from 'node:path';
import { mountWithin } from '@roost/shared/claim';
import type { Mount } from '@roost/shared/driver-config';
import { didYouMean } from '@roost/shared/suggest';
import type { CarriedFile, VariableFiles } from '@roost/shared/task-files';
import { withoutUndefined } from '../optional.ts';
import type { Fields } from './fields.ts';
import { mountRules } from './unused-fields.ts';
import { readRelativePath, type Volume } from './volumes.ts';

/** One of a container's `volumeMounts`. */
export interface Use {
  readonly name: string;
  readonly volume: Volume;
  readonly target: string;
  readonly subPath: string | undefined;
  readonly isReadOnly: boolean;
  readonly propagation: string | undefined;
}

export interface Mounted {
  readonly mounts: Mount[];
  readonly variableFiles: VariableFiles[];
  readonly files: CarriedFile[];
}

/** A new claim or emptyDir is for whichever user the containers run as. */
const openToAll = 0o777;
const propagations = { None: undefined, HostToContainer: 'rslave', Bidirectional: 'rshared' } as const;

export function readUses(container: Fields, volumes: ReadonlyMap<string, Volume | undefined>): Use[] {
  const targets = new Set<string>();
  return container.children('volumeMounts', mountRules).flatMap((fields) => {
    const name = fields.requiredText('name');
    if (name !== '' && !volumes.has(name)) {
      fields.invalid('name', 'names no volume of this pod.', didYouMean(name, volumes.keys()) ?? 'Add it to volumes.');
    }
    const written = fields.requiredText('mountPath');
    const target = path.posix.resolve('/', written);
    if (written !== '' && target === '/') fields.invalid('mountPath', 'cannot be the root.');
    if (written !== '' && targets.has(target)) fields.invalid('mountPath', 'is also that of an earlier mount.');
    targets.add(target);
    const subPath = readRelativePath(fields, 'subPath');
    const isReadOnly = fields.flag('readOnly') ?? false;
    const propagation =
      propagations[fields.oneOf('mountPropagation', ['None', 'HostToContainer', 'Bidirectional']) ?? 'None'];
    const volume = volumes.get(name);
    return volume ? { name, volume, target, subPath, isReadOnly, propagation } : [];
  });
}

/** The emptyDirs that can be a tmpfs, which belongs to one mount of one container. The others get a notice. */
export function volumesInMemory(podUses: readonly Use[]): Set<string> {
  const names = new Set<string>();
  for (const { name, volume, subPath } of new Map(podUses.map((use) => [use.name, use])).values()) {
    if (volume.kind !== 'scratch' || !volume.isMemory) continue;
    if (!subPath && podUses.filter((use) => use.name === name).length === 1) names.add(name);
    else volume.fields.notice('medium', 'has no effect: a volume that is shared, or has a subPath, is kept on disk.');
  }
  return names;
}

export function mountedBy(uses: readonly Use[], inMemory: ReadonlySet<string>, fsGroup: number | undefined): Mounted {
  const forGroup = (mode: number): number => (fsGroup === undefined ? mode : mode | 0o440);
  const variableFiles = [...new Map(uses.map((use) => [use.name, use])).values()].flatMap((use) =>
    (use.volume.kind === 'files' ? use.volume.sources : []).map((source) =>
      withoutUndefined({
        ...source,
        folder: folderOf(use),
        items: source.items?.map((item) => (item.mode === undefined ? item : { ...item, mode: forGroup(item.mode) })),
        mode: forGroup(source.mode),
        gid: fsGroup,
      }),
    ),
  );
  return {
    mounts: uses.map((use) => withoutUndefined(mountOf(use, inMemory.has(use.name), fsGroup))),
    variableFiles,
    files: uses.flatMap((use) => mountPointsIn(use, uses)),
  };
}

function mountOf(use: Use, isInMemory: boolean, ownerGid: number | undefined): Mount {
  const { name, volume, target, subPath, isReadOnly, propagation } = use;
  switch (volume.kind) {
    case 'claim':
    case 'outside': {
      const mount = { ...volume.mount, target, isReadOnly: isReadOnly || Boolean(volume.mount.isReadOnly) };
      const own =
        volume.kind === 'claim'
          ? { ownerGid, mode: openToAll, noCopy: true }
          : mount.type === 'bind' && { propagation };
      return mountWithin({ ...mount, ...own }, subPath);
    }
    case 'scratch': {
      const common = { target, isReadOnly, mode: openToAll };
      if (isInMemory) return { type: 'tmpfs', source: '', ...common, sizeBytes: volume.sizeBytes };
      const source = `../alloc/volumes/${name}`;
      return mountWithin({ type: 'bind', source, ...common, creates: 'folder', ownerGid }, subPath);
    }
    case 'files': {
      const source = path.posix.join(folderOf(use), subPath ?? '');
      return {
        type: 'bind',
        source,
        target,
        isReadOnly: true,
        creates: volume.sources.length > 0 ? undefined : 'folder',
      };
    }
  }
}

function folderOf({ name, volume }: Use): string {
  return `${volume.kind === 'files' && volume.isSecret ? 'secrets' : 'local'}/volumes/${name}`;
}

/** The runtime cannot make a mount point inside a read-only mount, so each has to be there already. */
function mountPointsIn(outer: Use, uses: readonly Use[]): CarriedFile[] {
  if (outer.volume.kind !== 'files') return [];
  return uses
    .filter(({ target }) => target.startsWith(`${outer.target}/`))
    .map(({ target, volume, subPath }) => {
      const inside = path.posix.join(folderOf(outer), outer.subPath ?? '', target.slice(outer.target.length));
      const isFile = volume.kind === 'files' && subPath !== undefined;
      return isFile ? { path: inside, contentBase64: '', mode: 0o644 } : { path: inside, mode: 0o755 };
    });
}
