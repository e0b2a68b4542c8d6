import type { Json, JsonObject } from '@roost/shared/data';
import { isName, type WrittenAttribute, type WrittenBlock } from '../hcl/write.ts';
import { plainKeys } from '../nomad/model/docker-config.ts';
import { isList, isObject } from '../nomad/model/json-values.ts';

const mapKeys = new Set([...Object.values(plainKeys.maps), 'config', 'options', 'port_map']);

/** A block without a schema, such as `config`. JSON shows each inner block, and each map, as a list of objects. */
export function configBlockOf(type: string, json: JsonObject): WrittenBlock {
  const attributes: WrittenAttribute[] = [];
  const blocks: WrittenBlock[] = [];
  for (const [key, value] of Object.entries(json)) {
    if (value === undefined || value === null || isImplied(type, key, value, json)) continue;
    const objects = isList(value) && value.length > 0 && value.every(isObject) ? value : undefined;
    if (objects && !mapKeys.has(key) && objects.every((each) => Object.keys(each).every(isName))) {
      blocks.push(...objects.map((each) => configBlockOf(key, each)));
    } else attributes.push([key, (objects?.length === 1 && objects[0]) || value]);
  }
  return { type, attributes, blocks };
}

function isImplied(type: string, key: string, value: Json, block: JsonObject): boolean {
  if (type === 'mount') return value === '' || value === false;
  if (type !== 'devices') return false;
  return key === 'container_path' ? value === block.host_path : value === 'rwm';
}
