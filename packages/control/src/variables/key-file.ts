import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { strings, wholeNumber } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { counted } from '@roost/shared/words';
import * as v from 'valibot';
import { keepKeyFile, keyFileNames, readKeyFile } from '../security/key-files.ts';
import type { State } from '../state/state.ts';
import { type Keyring, keyBytes, keyIdOf, keyringOf } from './keyring.ts';

const format = 1;
/** What an operator writes into the file to say that its key is gone for good. */
const lostWord = 'lost';

const versionedSchema = v.pipe(v.string(), v.parseJson(), v.looseObject({ format: wholeNumber }));
const keySchema = v.object({ key: v.pipe(v.string(), v.hexadecimal(), v.length(keyBytes * 2)), lostKeyIds: strings });
type KeyFile = v.InferOutput<typeof keySchema>;

/**
 * Makes the key on the first start. Refuses to go on without the key of a stored variable: agents would otherwise be
 * told that it is gone, and new variables would be sealed with a key that restoring the old file destroys.
 */
export async function ensureKeyring(dataDir: string, state: State): Promise<Keyring> {
  const file = path.join(dataDir, keyFileNames.variablesKey);
  const usedIds = [...state.table('variables').values()].map(({ sealed }) => sealed.keyId);
  const text = (await readKeyFile(file))?.trim();
  if (text === undefined && usedIds.length > 0) throw unusable(file, 'is missing', usedIds.length);

  const isNew = text === undefined || text === lostWord;
  const content = isNew ? newKeyFile(usedIds) : parseKeyFile(file, text, usedIds.length);
  const key = Buffer.from(content.key, 'hex');
  const knownIds = [keyIdOf(key), ...content.lostKeyIds];
  const strangers = usedIds.filter((id) => !knownIds.includes(id));
  if (strangers.length > 0) throw unusable(file, 'holds the wrong key', strangers.length);
  if (isNew) await keepKeyFile(file, `${JSON.stringify({ format, ...content })}\n`);
  return keyringOf(key);
}

function newKeyFile(lostKeyIds: readonly string[]): KeyFile {
  return { key: randomBytes(keyBytes).toString('hex'), lostKeyIds: [...new Set(lostKeyIds)] };
}

function parseKeyFile(file: string, text: string, variableCount: number): KeyFile {
  const versioned = v.safeParse(versionedSchema, text);
  if (versioned.success && versioned.output.format > format) {
    throw new RoostError('unsupported', `${file} has format ${versioned.output.format}, from a newer Roost.`, {
      hint: 'Run the newer Roost, or restore a backup of the data directory.',
    });
  }
  const content = v.safeParse(keySchema, versioned.output);
  if (content.success) return content.output;
  throw unusable(file, 'is damaged', variableCount);
}

function unusable(file: string, clause: string, variableCount: number): RoostError {
  return new RoostError('invalid', `${file} ${clause}, so ${counted(variableCount, 'variable')} cannot be decrypted.`, {
    hint: `Restore the file from a backup. If there is none, write just the word "${lostWord}" into it, start again, and store each variable again.`,
  });
}
