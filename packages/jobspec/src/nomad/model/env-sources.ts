import type { EnvSource } from '@roost/shared/job';
import type { Block } from './block.ts';

export function readEnvSources(task: Block): EnvSource[] | undefined {
  const sources = task.blocks('EnvSources').flatMap((block) => {
    const source = readEnvSource(block);
    if (source) block.finish();
    return source ?? [];
  });
  return task.has('EnvSources') ? sources : undefined;
}

function readEnvSource(block: Block): EnvSource | undefined {
  const kind = block.oneOf('Kind', ['value', 'runtime', 'item', 'items', 'frontends']);
  const namePart = (key: string, text: string): string =>
    text.includes('=') ? (block.invalid(key, 'cannot hold "=".') ?? '') : text;
  const name = (): string => namePart('Name', block.requiredText('Name'));
  const variable = (): { path: string; isOptional: boolean } => ({
    path: block.requiredText('Path'),
    isOptional: block.flag('Optional') ?? false,
  });
  switch (kind) {
    case 'value':
    case 'runtime':
      return { kind, name: name(), value: block.text('Value') ?? '' };
    case 'item':
      return { kind, name: name(), key: block.requiredText('Key'), ...variable() };
    case 'items':
      return { kind, prefix: namePart('Prefix', block.text('Prefix') ?? ''), ...variable() };
    case 'frontends':
      return { kind };
    case undefined:
      return block.invalid('Kind', 'is missing.');
  }
}
