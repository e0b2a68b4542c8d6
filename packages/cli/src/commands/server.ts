import path from 'node:path';
import type { RunningServer } from '@roost/control/server';
import type { ServerSettings } from '@roost/control/servers/settings';
import { shellWord } from '@roost/shared/words';
import { defaultDataDir, leavePointer } from '../client/local-server.ts';
import { defineCommand, exitCodes } from '../command.ts';
import type { Config } from '../config/config.ts';
import { configFlag, configFrom, daemonFlags } from '../daemon/flags.ts';
import { limitHeapGrowth, shrinkHeapAfterWork } from '../daemon/heap.ts';
import { stopSignal } from '../daemon/stop-signal.ts';
import { exitCodeIfRefused } from '../daemon/under-service.ts';
import { count, type FlagValues, repeated, text, toggle } from '../flags.ts';
import { inform, print, tolerateLostOutput } from '../terminal/output.ts';

const defaultPingIntervalMs = 10_000;
const defaultHeartbeatGraceMs = 20_000;

export const serverFlags = {
  ...daemonFlags,
  bind: text('ip', "the address to listen on; all of the host's by default"),
  port: count('port', 'the port to listen on; 4646 by default', 65_535),
  advertise: repeated(text('host', 'a name or address by which other hosts reach it')),
  zone: text('name', 'its redundancy zone'),
  join: repeated(text('url', 'a server of the cluster to join')),
  token: text('token', "that cluster's server token (ROOST_SERVER_TOKEN); needed only for the first start"),
  upgradeVersion: text('version', 'its version, for custom upgrades'),
  etcd: text('path', 'the etcd program, if it is not on PATH'),
  etcdClientPort: count('port', "etcd's client port; the one after --port by default", 65_535),
  etcdPeerPort: count('port', "etcd's peer port; the second after --port by default", 65_535),
  recover: toggle('become the only voter of a cluster that has lost its quorum for good'),
  config: configFlag,
};

export const command = defineCommand({
  summary: 'Run a server, and print the line that joins a host to it',
  flags: serverFlags,
  examples: [
    'roost server',
    'roost server --data-dir /srv/roost --bind 192.168.1.10',
    'roost server --join https://192.168.1.10:4646 --token TOKEN --zone garage',
  ],
  async run(flags): Promise<number> {
    const config = await configFrom(flags.config, 'server');
    tolerateLostOutput();
    shrinkHeapAfterWork();
    const stopping = new AbortController();
    const stopped = stopSignal().then(() => stopping.abort());
    const { startServer } = await import('@roost/control/server');
    const { createLogger } = await import('@roost/shared/log');
    // After the imports, since a changed flag makes Node compile its own modules afresh.
    limitHeapGrowth();
    const settings = settingsOf(flags, config);
    const log = createLogger('server', flags.logLevel ?? config.logLevel ?? 'info');
    const server = await startServer(settings, log, stopping.signal).catch((error) => {
      return stopping.signal.aborted ? exitCodes.ok : exitCodeIfRefused(error);
    });
    if (typeof server === 'number') return server;
    await leavePointer('server', settings.dataDir, process.env);
    inform([`The server is at ${server.url}, with its data in ${settings.dataDir}.`]);
    // A unit's output is kept in the journal, and `roost install` has shown these lines.
    if (!process.env.ROOST_SERVICE) await showWaysIn(server, settings.dataDir);
    await stopped;
    await server.close();
    return exitCodes.ok;
  },
});

async function showWaysIn(server: RunningServer, dataDir: string): Promise<void> {
  const { installLine } = await import('@roost/control/install/install-line');
  const line = await installLine(dataDir, server.url, server.joinToken);
  const url = shellWord(server.url);
  // That token gives every key of the cluster, and output that is no terminal may go to a log that others read.
  const serverToken = process.stderr.isTTY
    ? server.serverToken
    : `<the content of ${path.join(dataDir, 'server.token')}>`;
  inform([
    'To see it in a browser, run this here: roost ui',
    `To add a server, run this on its host: roost server --join ${url} --token ${serverToken}`,
    'To join a host, run this on it:',
  ]);
  print([`roost agent --server ${url} --token ${server.joinToken}`]);
  inform(['Or, to install Roost on it as a service and join it:']);
  print([line]);
}

export function settingsOf(flags: FlagValues<typeof serverFlags>, config: Config): ServerSettings {
  const { pingIntervalMs = defaultPingIntervalMs, heartbeatGraceMs = defaultHeartbeatGraceMs } = config;
  return {
    dataDir: path.resolve(flags.dataDir || config.dataDir || defaultDataDir('server', process.env)),
    bind: flags.bind ?? config.bind ?? '0.0.0.0',
    port: flags.port ?? config.port,
    advertise: flags.advertise ?? (config.advertise ? [config.advertise] : undefined),
    name: flags.name ?? config.name,
    zone: flags.zone ?? config.zone,
    datacenter: config.datacenter,
    upgradeVersion: flags.upgradeVersion ?? config.upgradeVersion,
    pingIntervalMs,
    nodeDownAfterMs: pingIntervalMs + heartbeatGraceMs,
    etcd: flags.etcd ?? config.etcd,
    etcdClientPort: flags.etcdClientPort ?? config.etcdClientPort,
    etcdPeerPort: flags.etcdPeerPort ?? config.etcdPeerPort,
    autopilot: config.autopilot,
    isRecovering: flags.recover,
    join: {
      addresses: flags.join ?? config.servers,
      token: flags.token ?? (process.env.ROOST_SERVER_TOKEN || config.joinToken),
      secret: config.sharedSecret,
      expectedServers: config.expectedServers,
      retryIntervalMs: config.retryIntervalMs,
      maxRetries: config.maxRetries,
    },
  };
}
