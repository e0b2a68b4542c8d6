import { isUtf8 } from 'node:buffer';
import { RoostError } from '@roost/shared/errors';
import type { Input } from '../read-input.ts';
import { isRecord, parseSecretJson } from './parse-json.ts';

export interface ConsulExport {
  readonly keys: readonly { readonly Key: string; readonly Value: string }[];
  /** One sentence for each entry, or part of one, that is left out. */
  readonly omissions: readonly string[];
}

const hint = 'Make the file with: consul kv export > kv.json';

/** Reads `consul kv export`, and the answer of Consul's `/v1/kv/?recurse`, which has capitals. No error quotes a value. */
export function readConsulExport(input: Input): ConsulExport {
  const entries = parseSecretJson(input, hint);
  if (!Array.isArray(entries)) throw new RoostError('invalid', `${input.file} is not a list of keys.`, { hint });
  const keys: { Key: string; Value: string }[] = [];
  const omissions: string[] = [];
  for (const [at, entry] of entries.entries()) {
    const refuse = (why: string): RoostError =>
      new RoostError('invalid', `Nothing was imported: entry ${at + 1} of ${input.file} ${why}.`, { hint });
    const named = Object.entries(isRecord(entry) ? entry : {});
    const { key, value, flags, namespace, partition } = Object.fromEntries(
      named.map(([name, each]) => [name.toLowerCase(), each]),
    );
    if (typeof key !== 'string' || key === '') throw refuse('has no "key"');
    const quoted = JSON.stringify(key);
    const bytes = value === null ? Buffer.alloc(0) : decodeBase64(value);
    if (!bytes) throw refuse(`(${quoted}) has no "value" in base64`);

    if (key.endsWith('/')) {
      omissions.push(`Left out the folder ${quoted}${bytes.length > 0 ? ' and its value' : ''}: keys need no folders.`);
    } else if (!isUtf8(bytes)) omissions.push(`Left out ${quoted}: its value is binary, and variables hold only text.`);
    else {
      keys.push({ Key: key, Value: bytes.toString() });
      for (const [name, extra] of Object.entries({ flags, namespace, partition })) {
        if (extra && extra !== 'default') omissions.push(`Left out the ${name} of ${quoted}: only its value is kept.`);
      }
    }
  }
  return { keys, omissions };
}

/** Node would skip what is not base64, and store a garbled value. */
function decodeBase64(value: unknown): Buffer | undefined {
  if (typeof value !== 'string') return undefined;
  const bytes = Buffer.from(value, 'base64');
  return bytes.toString('base64') === value.replace(/[\r\n]/g, '') ? bytes : undefined;
}
