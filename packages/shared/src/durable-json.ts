import { readFile } from 'node:fs/promises';
import type { Adapter } from 'lowdb';
import { fileProblemOf } from './disk-fault.ts';
import { writeDurably } from './durable-file.ts';
import { RoostError, systemCodeOf } from './errors.ts';

/** A lowdb adapter that fsyncs, which lowdb's own never do. The caller must not let two writes overlap. */
export function durableJson<T>(file: string, parse: (content: unknown) => T, hintIfDamaged: string): Adapter<T> {
  return {
    async read(): Promise<T | null> {
      try {
        return parse(JSON.parse(await readFile(file, 'utf8')));
      } catch (error) {
        if (systemCodeOf(error) === 'ENOENT') return null;
        if (error instanceof RoostError) throw error;
        // JSON.parse quotes the text around the fault, which may be a secret.
        const reason = error instanceof SyntaxError ? 'it is not valid JSON' : fileProblemOf(error);
        throw new RoostError('invalid', `Cannot read ${file}: ${reason}.`, { hint: hintIfDamaged, cause: error });
      }
    },
    write: (data) => writeDurably(file, JSON.stringify(data)),
  };
}
