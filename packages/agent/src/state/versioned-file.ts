import { rename, rm } from 'node:fs/promises';
import { checksumOf } from '@roost/shared/checksum';
import { durableJson } from '@roost/shared/durable-json';
import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { Low } from 'lowdb';
import * as v from 'valibot';

const formatVersion = 1;
const envelopeSchema = v.object({ format: v.number(), checksum: v.optional(v.string()), content: v.unknown() });

export interface VersionedFile<Content> {
  /** Absent until the first write. */
  readonly initial: Content | undefined;
  /** Two writes must not overlap. */
  write(content: Content): Promise<void>;
}

/** Opens one of the agent's files, refusing one that is damaged or that a newer Roost wrote. */
export async function openVersionedFile<Content>(
  file: string,
  schema: v.GenericSchema<unknown, Content>,
  hintIfDamaged: string,
): Promise<VersionedFile<Content>> {
  const database = databaseOf(file, schema, hintIfDamaged);
  await database.read();
  return fileOf(database);
}

/** For what the agent can learn again. A damaged file is moved aside, and reads as one that was never written. */
export async function openReplaceableFile<Content>(
  file: string,
  schema: v.GenericSchema<unknown, Content>,
  log?: Logger,
): Promise<VersionedFile<Content>> {
  const database = databaseOf(file, schema, '');
  try {
    await database.read();
  } catch (error) {
    if (!(error instanceof RoostError) || error.code !== 'invalid') throw error;
    const aside = `${file}.damaged`;
    // On a disk that takes no writes it stays where it is.
    await Promise.allSettled([rm(aside, { recursive: true, force: true }).then(() => rename(file, aside))]);
    log?.warn({ keptAs: aside }, `${error.message} Going on without it; tasks keep running.`);
  }
  return fileOf(database);
}

interface Envelope<Content> {
  readonly format: number;
  readonly checksum?: string;
  readonly content: Content | undefined;
}

function databaseOf<Content>(
  file: string,
  schema: v.GenericSchema<unknown, Content>,
  hintIfDamaged: string,
): Low<Envelope<Content>> {
  const parse = (json: unknown): Envelope<Content> => {
    const { format, checksum, content } = checked(envelopeSchema, json);
    if (format > formatVersion) {
      throw new RoostError('unsupported', `${file} has format ${format}, and this Roost reads ${formatVersion}.`, {
        hint: 'Run the version of Roost that wrote it, or a newer one.',
      });
    }
    if (checksum !== undefined && checksum !== checksumOf(JSON.stringify(content))) {
      throw new Error('its content does not match its checksum');
    }
    return { format, content: checked(schema, content) };
  };
  return new Low(durableJson(file, parse, hintIfDamaged), { format: formatVersion, content: undefined });
}

function fileOf<Content>(database: Low<Envelope<Content>>): VersionedFile<Content> {
  return {
    initial: database.data.content,
    write(content): Promise<void> {
      database.data = { format: formatVersion, checksum: checksumOf(JSON.stringify(content)), content };
      return database.write();
    },
  };
}

function checked<Output>(schema: v.GenericSchema<unknown, Output>, input: unknown): Output {
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (result.success) return result.output;
  // valibot's own message quotes the value, which may be a secret.
  throw new Error(`${v.getDotPath(result.issues[0]) ?? 'its content'} is missing or malformed`);
}
