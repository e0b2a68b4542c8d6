import path from 'node:path';
import { shellWord } from '@roost/shared/words';
import { defaultDataDir, leavePointer } from '../client/local-server.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { configFlag, configFrom, daemonFlags } from '../daemon/flags.ts';
import { stopSignal } from '../daemon/stop-signal.ts';
import { count, repeated, text } from '../flags.ts';
import { inform, print } from '../terminal/output.ts';

const defaultPingIntervalMs = 10_000;
const defaultHeartbeatGraceMs = 20_000;

export const command = defineCommand({
  summary: 'Run a server, and print the line that joins a host to it',
  flags: {
    ...daemonFlags,
    bind: text('ip', "the address to listen on; all of the host's by default"),
    port: count('port', 'the port to listen on; 4646 by default', 65_535),
    advertise: repeated(text('host', 'a name or address by which other hosts reach it')),
    zone: text('name', 'its failure zone'),
    config: configFlag,
  },
  examples: ['roost server', 'roost server --data-dir /srv/roost --bind 192.168.1.10'],
  async run(flags): Promise<number> {
    const config = await configFrom(flags.config, 'server');
    const stopped = stopSignal();
    const { startServer } = await import('@roost/control/server');
    const { createLogger } = await import('@roost/shared/log');
    const dataDir = path.resolve(flags.dataDir || config.dataDir || defaultDataDir('server', process.env));
    const { pingIntervalMs = defaultPingIntervalMs, heartbeatGraceMs = defaultHeartbeatGraceMs } = config;
    const settings = {
      dataDir,
      bind: flags.bind ?? config.bind ?? '0.0.0.0',
      port: flags.port ?? config.port,
      advertise: flags.advertise ?? (config.advertise ? [config.advertise] : []),
      name: flags.name ?? config.name,
      zone: flags.zone ?? config.zone,
      datacenter: config.datacenter,
      pingIntervalMs,
      nodeDownAfterMs: pingIntervalMs + heartbeatGraceMs,
    };
    const server = await startServer(settings, createLogger('server', flags.logLevel ?? config.logLevel ?? 'info'));
    await leavePointer('server', dataDir, process.env);
    inform([`The server is at ${server.url}, with its data in ${dataDir}.`, 'To join a host, run this on it:']);
    print([`roost agent --server ${shellWord(server.url)} --token ${server.joinToken}`]);
    await stopped;
    await server.close();
    return exitCodes.ok;
  },
});
