import type { Mount } from '@roost/shared/driver-config';
import type { Block } from './block.ts';
import { configBlock, configBlocks, configFlag, configInteger, configText, configTextMap } from './config-values.ts';
import { nonEmpty, withoutUndefined } from './json-values.ts';
import { discarded } from './unused-fields.ts';

/** `mounts` is the older spelling, as a list of maps. */
export function readMounts(config: Block): Mount[] | undefined {
  return nonEmpty(['mount', 'mounts'].flatMap((key) => configBlocks(config, key)).map(readMount));
}

function readMount(block: Block): Mount {
  const mount = {
    type: block.oneOf('type', ['volume', 'bind', 'tmpfs']) ?? 'volume',
    source: configText(block, 'source') ?? '',
    target: configText(block, 'target') ?? '',
    isReadOnly: configFlag(block, 'readonly') ?? false,
  };
  if (!/^(\/|\$\{)/.test(mount.target)) block.expected('target', 'an absolute path in the container');
  if (mount.type === 'bind' && mount.source === '') block.invalid('source', 'is missing.', 'Name the folder to mount.');
  if (mount.type === 'tmpfs' && mount.source !== '') block.invalid('source', 'is not allowed in a tmpfs mount.');
  const options = readOptions(configBlock(block, `${mount.type}_options`), mount.type);
  const ofOtherType = discarded(`this is a ${mount.type} mount`, {});
  block.finish({ volume_options: ofOtherType, bind_options: ofOtherType, tmpfs_options: ofOtherType });
  return withoutUndefined({ ...mount, ...options });
}

function readOptions(block: Block, type: Mount['type']): Partial<Mount> {
  const options = optionReaders[type](block);
  block.finish();
  return options;
}

const optionReaders: Readonly<Record<Mount['type'], (block: Block) => Partial<Mount>>> = {
  volume: (block) => ({
    noCopy: configFlag(block, 'no_copy'),
    labels: configTextMap(block, 'labels'),
    driver: readVolumeDriver(configBlock(block, 'driver_config')),
  }),
  bind: (block) => ({
    propagation: block.oneOf('propagation', ['private', 'rprivate', 'shared', 'rshared', 'slave', 'rslave']),
  }),
  tmpfs: (block) => ({
    sizeBytes: configInteger(block, 'size', 1, Number.MAX_SAFE_INTEGER),
    mode: configInteger(block, 'mode', 1, 0o7777),
  }),
};

function readVolumeDriver(block: Block): Mount['driver'] {
  const name = configText(block, 'name');
  const options = configTextMap(block, 'options');
  block.finish();
  return name || options ? { name: name ?? 'local', options: options ?? {} } : undefined;
}
