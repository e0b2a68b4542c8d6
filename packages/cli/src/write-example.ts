import { writeFile } from 'node:fs/promises';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';

/** Never overwrites. `another` is a command line that names a different file. */
export async function writeExample(file: string, content: string, another: string): Promise<void> {
  await writeFile(file, content, { flag: 'wx' }).catch((cause) => {
    const why = systemCodeOf(cause) === 'EEXIST' ? 'it exists already' : messageOf(cause);
    throw new RoostError('invalid', `Cannot write ${file}: ${why}.`, { hint: `Give another name: ${another}`, cause });
  });
}
