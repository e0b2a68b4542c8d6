import { X509Certificate } from 'node:crypto';
import { chooseAddress } from '@roost/agent/host/address';
import { readIdentity } from '@roost/agent/state/identity';
import { isGranted } from '@roost/shared/consent';
import { RoostError } from '@roost/shared/errors';
import { parseJoinToken } from '@roost/shared/join-token';
import { parseServerAddress } from '@roost/shared/server-address';
import { sha256Of } from '@roost/shared/sha256';
import { shortId } from '@roost/shared/words';
import { agentFlags, settingsOf } from '../commands/agent.ts';
import { runsCommands } from '../daemon/under-service.ts';
import type { Daemon, Settings } from './install.ts';
import { valuesOf } from './kept-flags.ts';

export const agentDaemon: Daemon = {
  role: 'agent',
  tokenVariable: 'ROOST_JOIN_TOKEN',
  inherits: ['DOCKER_HOST', 'DOCKER_TLS_VERIFY', 'DOCKER_CERT_PATH', 'DOCKER_CONFIG'],
  async needs(given): ReturnType<Daemon['needs']> {
    const settings = settingsOf(valuesOf(agentFlags, given.flags), given.config);
    const { servers, advertise, consents = [], hostVolumes = [] } = settings;
    if (advertise !== undefined) await chooseAddress(settings, [], undefined);
    await checkJoin(given, servers);
    return {
      reads: [],
      writes: isGranted('host_paths', consents) ? 'anywhere' : hostVolumes.map(({ path }) => path),
      needsLowPorts: true,
      runsCommands: runsCommands(consents),
    };
  },
  async greeting(dataFolder): Promise<string[] | undefined> {
    const identity = await readIdentity(dataFolder);
    return identity?.membership && [`The agent runs, as node ${shortId(identity.nodeId)} of its cluster.`];
  },
};

async function checkJoin(given: Settings, servers: readonly string[]): Promise<void> {
  const text = given.token ?? given.config.joinToken;
  const token = text === undefined ? undefined : parseJoinToken(text);
  const { membership } = (await readIdentity(given.dataFolder)) ?? {};
  if (!membership && (servers.length === 0 || !(token || given.hasStoredToken))) {
    throw new RoostError('invalid', 'This host has not joined a cluster yet, so it needs --server and --token.', {
      hint: 'Take them from the line that the server prints: roost install agent --server URL --token TOKEN',
    });
  }
  const joined = membership?.caPem && sha256Of(new X509Certificate(membership.caPem).raw);
  if (token && joined && token.caFingerprint !== joined) {
    throw new RoostError('conflict', `${given.dataFolder} belongs to a node of another cluster than this token's.`, {
      hint: 'Nothing was changed. To move this host, drain it, run "roost uninstall agent --purge", and install again.',
    });
  }
  for (const server of servers) parseServerAddress(server, token?.caFingerprint !== '');
}
