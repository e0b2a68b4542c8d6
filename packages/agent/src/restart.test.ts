import path from 'node:path';
import { createLogger } from '@roost/shared/log';
import { expect, test } from 'vitest';
import { startAgent } from './agent.ts';
import { scratchFolder } from './testing/scratch-folder.ts';
import { certificates, scriptedServer } from './testing/scripted-server.ts';

test('an agent that is given only its data directory is the same node, less its consents', async () => {
  const [server, dataDir] = [await scriptedServer(certificates()), scratchFolder()];
  const bare = { dataDir, servers: [], meta: {}, dockerHost: `unix://${path.join(dataDir, 'no-docker.sock')}` };
  const profile = { name: 'pi-1', datacenter: 'shed', pool: 'edge', class: 'small', meta: { rack: 'r1' } };
  const first = { ...profile, servers: [server.address], joinToken: server.token, consents: ['raw_exec' as const] };
  for (const settings of [{ ...bare, ...first }, bare]) {
    const agent = await startAgent(settings, createLogger('test', 'silent'));
    await agent.connected.finally(() => agent.close());
  }
  expect(server.received('hello')).toMatchObject([
    { facts: { ...profile, consents: ['raw_exec'] } },
    { facts: { ...profile, consents: [] } },
  ]);
});
