import { readFile, rename } from 'node:fs/promises';
import path from 'node:path';
import { writeDurably } from '@roost/shared/durable-file';
import type { Logger } from '@roost/shared/log';
import { refuseNewerFiles } from '@roost/shared/newer-format';
import { agentFormats, filesMatching } from '../state/stored-formats.ts';

/** The text of each versioned file, by its path in the data directory. */
export async function readVersionedFiles(dataDir: string): Promise<Record<string, string>> {
  const texts: Record<string, string> = {};
  for (const [file] of await versionedFiles(dataDir))
    texts[path.relative(dataDir, file)] = await readFile(file, 'utf8');
  return texts;
}

/** A version that failed its trial may have written formats which this one would refuse to start with. */
export async function putBackNewerFiles(
  dataDir: string,
  texts: Readonly<Record<string, string>>,
  log: Logger,
): Promise<void> {
  for (const [file, known] of await versionedFiles(dataDir)) {
    await refuseNewerFiles([[file, known]]).catch(async () => {
      const text = texts[path.relative(dataDir, file)];
      await (text === undefined ? rename(file, `${file}.newer`) : writeDurably(file, text));
      log.warn(`The trial left ${file} in a newer format, so it is ${text === undefined ? 'set aside' : 'put back'}`);
    });
  }
}

async function versionedFiles(dataDir: string): Promise<(readonly [file: string, known: number])[]> {
  const formats = Object.entries(agentFormats).filter(([pattern]) => pattern !== 'programs.json');
  const found = formats.map(async ([pattern, known]) =>
    (await filesMatching(dataDir, pattern)).map((file) => [file, known] as const),
  );
  return (await Promise.all(found)).flat();
}
