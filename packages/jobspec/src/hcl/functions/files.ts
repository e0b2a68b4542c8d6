import { existsSync, readdirSync, type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import { baseNameOf, dirNameOf } from '@roost/shared/go-text';
import { readRegularFile as readBounded } from '@roost/shared/small-file';
import { maxValueSize } from '../limits.ts';
import { ArgumentError, type Budget, type HclFunction } from '../scope.ts';
import { boolValue, checkSize, setValue, stringValue, type Value } from '../value.ts';
import { type Arguments, define, defineText, type FunctionTable } from './define.ts';
import { textOfBytes } from './encoding.ts';
import { parseGlob } from './glob.ts';

/** Leave to read this host's disk, which a job file gets only from the user who runs the CLI. */
export interface FileAccess {
  /** Where relative paths start: the job file's folder. */
  readonly baseDir: string;
  /** Tried before that, since Nomad's CLI starts from the folder that it is run in. */
  readonly workDir?: string;
}

export function fileFunctions(access: FileAccess | undefined): FunctionTable {
  const onDisk = (signature: string, body: (file: string, args: Arguments, budget: Budget) => Value): HclFunction =>
    define(signature, (args, budget) => {
      if (!access) throw refusal();
      budget.charge(diskSteps);
      return body(locate(access, expandHome(args.text(0))), args, budget);
    });
  return {
    abspath: onDisk('path', (_, args) => stringValue(path.resolve(args.text(0)))),
    basename: defineText('path', baseNameOf),
    dirname: defineText('path', dirNameOf),
    file: onDisk('path', (file) =>
      textOfBytes(readRegularFile(file), `The file ${JSON.stringify(file)}`, 'Use filebase64().'),
    ),
    filebase64: onDisk('path', (file) => stringValue(readRegularFile(file).toString('base64'))),
    fileexists: onDisk('path', (file) => boolValue(regularFileSize(file) !== undefined)),
    fileset: onDisk('path, pattern', (folder, args, budget) =>
      setValue(findFiles(folder, args.text(1), budget).map(stringValue)),
    ),
    pathexpand: onDisk('path', (_, args) => stringValue(expandHome(args.text(0)))),
  };
}

const diskSteps = 20;

function locate({ baseDir, workDir = baseDir }: FileAccess, file: string): string {
  const first = path.resolve(workDir, file);
  return existsSync(first) ? first : path.resolve(baseDir, file);
}

function refusal(): RoostError {
  return new RoostError('unsupported', "A job file that is sent to the server cannot read the server's files.", {
    hint: 'Run it with "roost job run", which reads files on your own machine, or pass the text in a variable.',
  });
}

function expandHome(file: string): string {
  if (!file.startsWith('~')) return file;
  if (file === '~' || file.startsWith('~/')) return path.join(homedir(), file.slice(1));
  throw new ArgumentError(0, "Only your own home folder can be written with ~, not another user's.");
}

function readRegularFile(file: string): Buffer {
  const size = regularFileSize(file);
  if (size === undefined) {
    throw new ArgumentError(
      0,
      `There is no file ${JSON.stringify(file)}.`,
      "A relative path starts in the working directory, or else in the job file's folder.",
    );
  }
  checkSize(size);
  return reading(file, () => readBounded(file, maxValueSize));
}

/** Anything else is an error: a pipe or a device might never end. */
function regularFileSize(file: string): number | undefined {
  const stats = statsOf(file);
  if (stats && !stats.isFile()) throw new ArgumentError(0, `${JSON.stringify(file)} is not a regular file.`);
  return stats?.size;
}

function statsOf(file: string): Stats | undefined {
  return reading(file, () => statSync(file, { throwIfNoEntry: false }));
}

function reading<Result>(file: string, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    throw new RoostError(
      'invalid',
      `Cannot read ${JSON.stringify(file)}: ${systemCodeOf(cause) ?? messageOf(cause)}.`,
      { cause },
    );
  }
}

function findFiles(folder: string, pattern: string, budget: Budget): string[] {
  const glob = parseGlob(path.posix.normalize(`./${pattern}`), budget);
  const walk = (relative: string, depthLeft: number): string[] => {
    budget.charge(diskSteps);
    const file = path.join(folder, relative);
    const stats = statsOf(file);
    if (stats?.isFile()) return glob.matches(relative) ? [relative] : [];
    if (!stats?.isDirectory() || depthLeft === 0) return [];
    // Under **, a link to a folder is not entered, since it may lead back up.
    return reading(file, () => readdirSync(file, { withFileTypes: true })).flatMap((entry) =>
      walk(path.posix.join(relative, entry.name), entry.isSymbolicLink() && depthLeft === Infinity ? 0 : depthLeft - 1),
    );
  };
  return walk(glob.start, glob.depth);
}
