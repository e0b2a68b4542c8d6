import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import type { WireJoinLine } from '@roost/shared/wire/overview';
import { shellWord } from '@roost/shared/words';
import { installLine } from '../../install/install-line.ts';
import { urlOf } from '../../listener/addresses.ts';
import { keyFileNames, readKeyFile } from '../../security/key-files.ts';
import { readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { jobKeyFilter } from '../scope.ts';
import { wireOverview } from '../wire/overview.ts';

export const overviewRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/overview', access: 'read', summary: 'Say what needs attention', handle: overview },
  { method: 'GET', path: '/v1/agent/join-line', access: 'operator', summary: 'Say how a host joins', handle: joinLine },
];

const watched = (['jobs', 'deployments', 'allocations', 'nodes'] as const).map(topics.all);

function overview(call: Call): Promise<Reply> {
  const passes = jobKeyFilter(call.query);
  return readOne(call, watched, (world) => {
    const heads = [...world.state.table('jobs').values()].filter(({ key }) => passes(key));
    return wireOverview(world, heads, call.clock.nowMs());
  });
}

async function joinLine({ access, keyFiles, self }: Call): Promise<Reply> {
  if (access.isDev) {
    throw new RoostError('unsupported', 'No other host can join a dev server, which listens only on loopback.', {
      hint: 'For a cluster of several hosts, use: roost server',
    });
  }
  const file = path.join(keyFiles.dataDir, keyFileNames.agentToken);
  const token = await readKeyFile(file);
  if (token === undefined) {
    throw new RoostError('unavailable', `The join token is missing from ${file}.`, {
      hint: 'Put the file back, or restart this server to make a new one.',
    });
  }
  const url = urlOf('https', self.address, self.port);
  return json({
    Line: `roost agent --server ${shellWord(url)} --token ${token.trim()}`,
    InstallLine: await installLine(keyFiles.dataDir, url, token.trim()),
  } satisfies WireJoinLine);
}
