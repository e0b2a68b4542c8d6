import { type Mount, mountPropagations } from '@roost/shared/driver-config';
import { isVolumeName } from '@roost/shared/volume';
import { nonEmpty, withoutUndefined } from '../../optional.ts';
import type { Block } from './block.ts';
import { isInnerPath } from './carried-files.ts';
import {
  configBlock,
  configBlocks,
  configFlag,
  configInteger,
  configOwner,
  configText,
  configTextMap,
  readNamedDriver,
} from './config-values.ts';
import { readPermissions } from './templates.ts';
import { discarded } from './unused-fields.ts';

/** `mounts` is the older spelling, as a list of maps. */
export function readMounts(config: Block): Mount[] | undefined {
  return nonEmpty(['mount', 'mounts'].flatMap((key) => configBlocks(config, key)).map(readMount));
}

function readMount(block: Block): Mount {
  const mount = {
    type: block.oneOf('type', ['volume', 'bind', 'tmpfs', 'folder']) ?? 'volume',
    source: configText(block, 'source') ?? '',
    target: configText(block, 'target') ?? '',
    isReadOnly: configFlag(block, 'readonly') ?? false,
  };
  if (!/^(\/|\$\{)/.test(mount.target)) block.expected('target', 'an absolute path in the container');
  if (mount.type === 'bind' && mount.source === '') block.invalid('source', 'is missing.', 'Name the folder to mount.');
  if (mount.type === 'tmpfs' && mount.source !== '') block.invalid('source', 'is not allowed in a tmpfs mount.');
  if (mount.type === 'folder' && !isVolumeName(mount.source))
    block.expected('source', "a lasting folder's name: letters, digits, dots, hyphens and underscores");
  const kind = mount.type === 'folder' ? 'bind' : mount.type;
  const options = readOptions(configBlock(block, `${kind}_options`), kind);
  const preparation = readPreparation(block, mount.type);
  const ofOtherType = discarded(`this is a ${mount.type} mount`, {});
  block.finish({ volume_options: ofOtherType, bind_options: ofOtherType, tmpfs_options: ofOtherType });
  return withoutUndefined({ ...mount, ...options, ...preparation });
}

/** Roost's own settings, for what happens to the source before it is mounted. */
function readPreparation(block: Block, type: Mount['type']): Partial<Mount> {
  const only = <Value>(key: string, value: Value, ...types: Mount['type'][]): Value | undefined =>
    value === undefined || types.includes(type)
      ? value
      : block.invalid(key, `is only for a ${types.join(' or ')} mount.`);
  const subPath = configText(block, 'sub_path');
  if (subPath !== undefined && !isInnerPath(subPath))
    block.expected('sub_path', 'a relative path inside source, with no ".."');
  return {
    subPath: only('sub_path', subPath, 'volume', 'folder', 'bind'),
    creates: only('create', block.oneOf('create', ['folder', 'file']), 'bind', 'folder'),
    mustExist: only('must_exist', configFlag(block, 'must_exist'), 'volume', 'folder', 'bind'),
    ownerGid: configOwner(block, 'owner_gid'),
    ...withoutUndefined({ mode: only('perms', readPermissions(block, 'perms'), 'volume', 'folder', 'bind') }),
  };
}

type OptionKind = Exclude<Mount['type'], 'folder'>;

function readOptions(block: Block, type: OptionKind): Partial<Mount> {
  const options = optionReaders[type](block);
  block.finish();
  return options;
}

const optionReaders: Readonly<Record<OptionKind, (block: Block) => Partial<Mount>>> = {
  volume: (block) => ({
    noCopy: configFlag(block, 'no_copy'),
    labels: configTextMap(block, 'labels'),
    driver: readNamedDriver(configBlock(block, 'driver_config'), 'local'),
  }),
  bind: (block) => ({
    propagation: block.oneOf('propagation', mountPropagations),
  }),
  tmpfs: (block) => ({
    sizeBytes: configInteger(block, 'size', 1, Number.MAX_SAFE_INTEGER),
    mode: configInteger(block, 'mode', 1, 0o7777),
  }),
};
