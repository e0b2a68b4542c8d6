import { durableJson } from '@roost/shared/durable-json';
import { RoostError } from '@roost/shared/errors';
import { Low } from 'lowdb';
import * as v from 'valibot';

const formatVersion = 1;
const envelopeSchema = v.object({ format: v.number(), content: v.unknown() });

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
  const parse = (json: unknown): { format: number; content: Content | undefined } => {
    const { format, content } = checked(envelopeSchema, json);
    if (format !== formatVersion) {
      throw new RoostError('unsupported', `${file} has format ${format}, and this Roost reads ${formatVersion}.`, {
        hint: 'Run the version of Roost that wrote it, or a newer one.',
      });
    }
    return { format, content: checked(schema, content) };
  };
  const database = new Low(durableJson(file, parse, hintIfDamaged), { format: formatVersion, content: undefined });
  await database.read();
  return {
    initial: database.data.content,
    write(content): Promise<void> {
      database.data = { format: formatVersion, content };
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
