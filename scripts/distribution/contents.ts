import { readFile } from 'node:fs/promises';
import { programFiles } from '@roost/control/install/program-archive';
import type { TarEntry } from '@roost/control/install/tar-writer';
import { programEntry } from '@roost/shared/program-folder';
import type { NodeBuild } from './node-build.ts';

/** Finds the archive's own Node from wherever it is called, through a link too. */
const launcher = `#!/bin/sh
# Roost runs a few of the host's programs, such as flock.
export PATH="\${PATH:-/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin}"
self=$0
if [ -L "$self" ]; then self=$(readlink -f -- "$self"); fi
case $self in */*) top=\${self%/*}/.. ;; *) top=.. ;; esac
exec "$top/node/bin/node" "$top/program/${programEntry}" "$@"
`;

/** A folder that runs Roost with nothing but a shell and glibc: bin/roost, program/ and node/. */
export async function selfContained(top: string, programFolder: string, node: NodeBuild): Promise<TarEntry[]> {
  const nodeFiles = [...node.files].map(async ([name, source]) => ({
    path: `${top}/node/${name}`,
    content: await readFile(source),
    isExecutable: name === 'bin/node',
  }));
  return [
    { path: `${top}/bin/roost`, content: Buffer.from(launcher), isExecutable: true },
    ...(await programFiles(programFolder, `${top}/program/`)),
    ...(await Promise.all(nodeFiles)),
  ];
}
