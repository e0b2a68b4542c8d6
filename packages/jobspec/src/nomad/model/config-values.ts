import type { Json, JsonObject } from '@roost/shared/data';
import type { Mount } from '@roost/shared/driver-config';
import { parseDurationNs } from '@roost/shared/duration';
import { nonEmpty } from '../../optional.ts';
import type { Block } from './block.ts';
import { isList, isObject } from './json-values.ts';

// A driver's config is weakly typed: Nomad converts its values by HCL's rules. Each reader gives nothing for an
// empty or false value, so that writing out a default does not make a different job.

export function configText(block: Block, key: string): string | undefined {
  return scalarText(block, key, block.take(key) ?? '', 'a string') || undefined;
}

export function requiredConfigText(block: Block, key: string, hint?: string): string {
  return configText(block, key) ?? block.invalid(key, 'is missing.', hint) ?? '';
}

export function configTexts(block: Block, key: string): string[] | undefined {
  return nonEmpty(block.list(key).map((item) => scalarText(block, key, item, 'a list of strings')));
}

export function configFlag(block: Block, key: string): true | undefined {
  const value = block.take(key) ?? false;
  if (value === true || value === 'true' || value === '1') return true;
  return value === false || value === 'false' || value === '0' ? undefined : block.expected(key, 'true or false');
}

export function configInteger(block: Block, key: string, min: number, max: number): number | undefined {
  const text = configText(block, key) ?? '0';
  const number = /^-?\d+$/.test(text) ? Number(text) : Number.NaN;
  if (number === 0) return undefined;
  return number >= min && number <= max ? number : block.expected(key, `a whole number from ${min} to ${max}`);
}

export function configDurationMs(block: Block, key: string): number | undefined {
  const text = configText(block, key);
  if (text === undefined) return undefined;
  const ns = parseDurationNs(text) ?? 0;
  return ns >= 1e6 ? Math.round(ns / 1e6) : block.expected(key, 'a duration such as "5m"');
}

/** Written as a map or as any number of blocks, which JSON shows as a list of maps. */
export function configTextMap(block: Block, key: string): Record<string, string> | undefined {
  const value = block.take(key) ?? [];
  const maps = isList(value) ? block.list(key) : [value];
  if (!maps.every(isObject)) return block.expected(key, 'a map of strings');
  const entries = maps.flatMap((map: JsonObject) => Object.entries(map));
  if (entries.length === 0) return undefined;
  return Object.fromEntries(
    entries.map(([name, text]) => [name, scalarText(block, key, text ?? '', 'a map of strings')]),
  );
}

/** Written as a map or as one block. */
export function configBlock(block: Block, key: string): Block {
  const value = block.take(key) ?? {};
  if (!isList(value)) return block.child([key], value, key);
  if (value.length > 1) block.invalid(key, 'can be given only once.');
  return block.child([key, 0], value[0] ?? {}, key);
}

/** Written as a map, as a list of maps or as any number of blocks. */
export function configBlocks(block: Block, key: string): Block[] {
  return isObject(block.peek(key)) ? [block.block(key)] : block.blocks(key);
}

function scalarText(block: Block, key: string, value: Json, expectation: string): string {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return block.asText(key, value, expectation) ?? '';
}

/** Unlike `configInteger`, this keeps 0, which is root. */
export function configOwner(block: Block, key: string): number | undefined {
  return configText(block, key) === '0' ? 0 : configInteger(block, key, 0, 2 ** 32 - 2);
}

/** The `driver_config` of a volume or a network. */
export function readNamedDriver(block: Block, defaultName: string): Mount['driver'] {
  const name = configText(block, 'name');
  const options = configTextMap(block, 'options');
  block.finish();
  return name || options ? { name: name ?? defaultName, options: options ?? {} } : undefined;
}
