import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { leavePointer, removeDevPointer } from '../client/local-server.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { daemonFlags, jobConsents, nodeFlags } from '../daemon/flags.ts';
import { hostVolumesOf } from '../daemon/host-flags.ts';
import { stopSignal } from '../daemon/stop-signal.ts';
import { count, type FlagValues, text } from '../flags.ts';
import { print, tolerateLostOutput } from '../terminal/output.ts';

const devFlags = {
  ...daemonFlags,
  dataDir: text('folder', 'keep the state here; without it, everything is forgotten on exit'),
  bind: text('ip', 'the loopback address to listen on; 127.0.0.1 by default'),
  port: count('port', 'the port to listen on; 4646 by default', 65_535),
  ...nodeFlags,
};

export const command = defineCommand({
  summary: 'Run a server and an agent in one process, to try Roost on this host',
  details: 'It listens on loopback only, needs no token, lets jobs do anything, and stops their tasks when it exits.',
  flags: devFlags,
  examples: ['roost dev'],
  async run(flags): Promise<number> {
    tolerateLostOutput();
    const stopped = stopSignal(['SIGHUP']);
    const dataDir = path.resolve(flags.dataDir || (await mkdtemp(path.join(os.tmpdir(), 'roost-dev-'))));
    try {
      await runServerAndAgent(dataDir, flags, stopped);
    } finally {
      if (!flags.dataDir) await rm(dataDir, { recursive: true, force: true });
    }
    return exitCodes.ok;
  },
});

async function runServerAndAgent(
  dataDir: string,
  flags: FlagValues<typeof devFlags>,
  stopped: Promise<void>,
): Promise<void> {
  const { startServer } = await import('@roost/control/server');
  const { startAgent } = await import('@roost/agent/agent');
  const { createLogger } = await import('@roost/shared/log');
  const { bind = '127.0.0.1', port, name, datacenter, logLevel = 'info' } = flags;
  const server = await startServer(
    { dataDir, bind, port, name, datacenter, isDev: true },
    createLogger('server', logLevel),
  );
  try {
    const node = {
      name,
      datacenter,
      pool: flags.nodePool,
      class: flags.nodeClass,
      hostVolumes: hostVolumesOf(flags.hostVolume),
      meta: Object.fromEntries(flags.meta ?? []),
      isRouting: flags.routing !== 'off',
      dns: flags.dns,
      consulApi: flags.consulApi,
    };
    const link = { servers: [server.localUrl], joinToken: server.joinToken, advertise: bind };
    const agent = await startAgent(
      { dataDir: path.join(dataDir, 'agent'), consents: jobConsents, ...node, ...link },
      createLogger('agent', logLevel),
    );
    try {
      await Promise.race([agent.connected, agent.failed, stopped]);
      await leavePointer('dev', dataDir, process.env);
      print([
        `Roost is ready at ${server.localUrl}. In another terminal:`,
        '  roost job init && roost job run example.nomad.hcl',
        '  roost ui',
      ]);
      await stopped;
    } finally {
      await agent.close({ stopTasks: true });
      await removeDevPointer(dataDir, process.env);
    }
  } finally {
    await server.close();
  }
}
