import { existsSync } from 'node:fs';
import path from 'node:path';
import { planOf } from '@roost/control/servers/settings';
import { RoostError } from '@roost/shared/errors';
import { parseJoinToken } from '@roost/shared/join-token';
import { parseServerAddress } from '@roost/shared/server-address';
import type { WireJoinLine } from '@roost/shared/wire/overview';
import { apiAt } from '../client/api.ts';
import { readLocalServer } from '../client/local-server.ts';
import { serverFlags, settingsOf } from '../commands/server.ts';
import type { Daemon } from './install.ts';
import { valuesOf } from './kept-flags.ts';

export const serverDaemon: Daemon = {
  role: 'server',
  tokenVariable: 'ROOST_SERVER_TOKEN',
  inherits: [],
  async needs({ flags, config, dataFolder, token, hasStoredToken }): ReturnType<Daemon['needs']> {
    const { port, etcdClientPort, etcdPeerPort, etcd, join } = planOf(
      settingsOf(valuesOf(serverFlags, flags), config),
      undefined,
    );
    if (token !== undefined) parseJoinToken(token);
    for (const address of flags.join ?? []) parseServerAddress(address, true);
    const isMember = existsSync(path.join(dataFolder, 'membership.json'));
    if (!isMember && token && !join.addresses?.length) {
      throw new RoostError('invalid', 'There is a token, but no server to join with it.', { hint: 'Add --join URL.' });
    }
    if (!isMember && flags.join && !(token || hasStoredToken || join.token || join.secret)) {
      throw new RoostError('invalid', 'There is a server to join, but no token to join it with.', {
        hint: "Add --token, with the content of server.token in that server's data directory.",
      });
    }
    return {
      reads: [...(flags.config ?? []), ...(etcd?.startsWith('/') ? [etcd] : [])],
      writes: [],
      needsLowPorts: [port, etcdClientPort, etcdPeerPort].some((each) => each && each < 1024),
      runsCommands: false,
    };
  },
  async greeting(dataFolder): Promise<string[] | undefined> {
    const local = await readLocalServer(dataFolder);
    if (!local) return undefined;
    const api = apiAt({ url: new URL(local.address), token: local.token, caCert: local.caCert, namespace: undefined });
    const lines = await api.get<WireJoinLine>('/agent/join-line').catch(() => undefined);
    return (
      lines && [
        'The server runs. To see it in a browser, run this here: sudo roost ui',
        'To install Roost on a new host and join it, run this on it:',
        lines.InstallLine,
        'On a host that has Roost:',
        lines.Line.replace('roost agent', 'sudo roost install agent'),
      ]
    );
  },
};
