import { RoostError } from '@roost/shared/errors';
import { programPath } from '@roost/shared/upgrade';
import { roostVersion } from '@roost/shared/version';
import type { ProgramArchive } from '../../install/program-archive.ts';
import type { Program } from '../../pools/records.ts';
import { upgradeOrderFor } from '../../pools/upgrades.ts';
import { hashOf } from '../../security/secrets.ts';
import { tokenIn } from '../access.ts';
import type { Call, Reply, Route } from '../route.ts';

/** It takes no token of the API, but a node's own credential, which the handler checks. */
export const programRoute: Route = {
  method: 'GET',
  path: programPath,
  access: 'public',
  summary: "Give the server's own program to a node that its pool is upgrading",
  handle: download,
};

export async function ownProgram(): Promise<Program> {
  return { version: roostVersion, sha256: (await archive()).contentSha256 };
}

async function download({ cluster, request, pace }: Call): Promise<Reply> {
  const hash = hashOf(tokenIn(request.headers) ?? '');
  if (![...cluster.state.rosters.busy].some((node) => node.credentialHash === hash && upgradeOrderFor(node))) {
    throw new RoostError('forbidden', 'Permission denied: this is only for a node that its pool is upgrading.');
  }
  return { kind: 'stream', contentType: 'application/gzip', body: pace((await archive()).bytes) };
}

async function archive(): Promise<ProgramArchive> {
  return (await import('../../install/program-archive.ts')).runningProgramArchive();
}
