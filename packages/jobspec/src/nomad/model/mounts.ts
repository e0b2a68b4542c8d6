import type { Mount } from '@roost/shared/driver-config';
import type { Block } from './block.ts';
import { configBlock, configBlocks, configFlag, configText } from './config-values.ts';
import { nonEmpty } from './json-values.ts';
import { mountOptionRules } from './unused-fields.ts';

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
  for (const [key, rules] of Object.entries(mountOptionRules)) configBlock(block, key).finish(rules);
  block.finish();
  return mount;
}
