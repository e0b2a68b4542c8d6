import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';

/** A Node on this host, as it describes itself. */
export interface LocalNode {
  readonly executable: string;
  readonly version: string;
  readonly arch: string;
  /** Where each file lies now, by its name in a copy: `bin/node`, and any `lib/NAME`. Absent if a copy would not run. */
  readonly files: ReadonlyMap<string, string> | undefined;
}

const question =
  'JSON.stringify([process.execPath, process.versions.node, process.arch, process.report.getReport().sharedObjects])';

/** What the official builds, too, expect of every Linux. */
const baseLibrary = /^(linux-(vdso|gate)|ld-|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|atomic)\.)/;

/** Asks a fresh process, whose list of libraries has none that were preloaded, or loaded since. */
export async function inspectNode(command: string): Promise<LocalNode> {
  const options = { env: { PATH: process.env.PATH }, timeout: 60_000 };
  const { stdout } = await promisify(execFile)(command, ['-p', question], options);
  const [executable, version, arch, libraries]: [string, string, string, string[]] = JSON.parse(stdout);
  return { executable, version, arch, files: filesToCopy(executable, libraries) };
}

/** A library travels with Node if the loader found it by a path from the executable, as it then does in a copy. */
export function filesToCopy(executable: string, libraries: readonly string[]): LocalNode['files'] {
  const files = new Map([['bin/node', executable]]);
  for (const library of libraries) {
    const name = path.basename(library);
    const isBeside = library.replaceAll('/./', '/') === `${path.dirname(executable)}/../lib/${name}`;
    if (isBeside) files.set(`lib/${name}`, library);
    else if (!baseLibrary.test(name)) return undefined;
  }
  return files;
}
