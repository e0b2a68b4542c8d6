import path from 'node:path';
import type { AgentSettings } from '@roost/agent/settings';
import { defaultDataDir } from '../client/local-server.ts';
import { defineCommand } from '../command.ts';
import type { Config } from '../config/config.ts';
import { configFlag, configFrom, daemonFlags, nodeFlags } from '../daemon/flags.ts';
import { preferSmallHeap, shrinkHeapAfterWork } from '../daemon/heap.ts';
import { allowFlag, hostVolumesOf } from '../daemon/host-flags.ts';
import { stopSignal } from '../daemon/stop-signal.ts';
import { exitCodeIfRefused, warnIfConfined } from '../daemon/under-service.ts';
import { type FlagValues, repeated, text } from '../flags.ts';

export const agentFlags = {
  server: repeated(text('url', 'the server; needed only for the first start')),
  token: text('token', 'the join token (ROOST_JOIN_TOKEN); needed only for the first start'),
  ...daemonFlags,
  advertise: text('ip', "the address at which other hosts reach this one's ports"),
  ...nodeFlags,
  allow: allowFlag,
  config: configFlag,
};

export const command = defineCommand({
  summary: 'Join this host to a server, and run what it is given',
  details: 'Tasks keep running when the agent stops, and it adopts them when it starts again.',
  flags: agentFlags,
  examples: ['roost agent --server https://192.168.1.10:4646 --token roost1.…', 'roost agent --config /etc/roost.d'],
  async run(flags): Promise<number> {
    preferSmallHeap();
    shrinkHeapAfterWork();
    const config = await configFrom(flags.config, 'agent');
    const stopped = stopSignal();
    const { runAgent } = await import('@roost/agent/upgrades/run-agent');
    const { createLogger } = await import('@roost/shared/log');
    const log = createLogger('agent', flags.logLevel ?? config.logLevel ?? 'info');
    const settings = settingsOf(flags, config);
    warnIfConfined(settings.consents, log);
    return runAgent(settings, log, stopped).catch(exitCodeIfRefused);
  },
});

export function settingsOf(flags: FlagValues<typeof agentFlags>, config: Config): AgentSettings {
  return {
    dataDir: path.resolve(flags.dataDir || config.dataDir || defaultDataDir('agent', process.env)),
    servers: flags.server ?? config.servers ?? [],
    joinToken: flags.token ?? (process.env.ROOST_JOIN_TOKEN || config.joinToken),
    name: flags.name ?? config.name,
    advertise: flags.advertise ?? config.advertise,
    networkInterface: config.networkInterface,
    datacenter: flags.datacenter ?? config.datacenter,
    pool: flags.nodePool ?? config.pool,
    class: flags.nodeClass ?? config.class,
    meta: { ...config.meta, ...Object.fromEntries(flags.meta ?? []) },
    consents: [...new Set([...(config.consents ?? []), ...(flags.allow ?? [])])],
    total: { cpuMhz: config.totalCpuMhz, memoryMiB: config.totalMemoryMiB },
    reserved: { cpuMhz: config.reservedCpuMhz, memoryMiB: config.reservedMemoryMiB },
    reservedPorts: config.reservedPorts,
    dynamicPorts: { min: config.minDynamicPort, max: config.maxDynamicPort },
    isRouting: flags.routing ? flags.routing === 'on' : (config.isRouting ?? true),
    hostVolumes: hostVolumesOf(config.hostVolumes, flags.hostVolume),
    hostNetworks: config.hostNetworks,
    docker: config.docker,
    dns: flags.dns ?? config.dns,
    dnsUpstreams: config.dnsUpstreams,
    consulApi: flags.consulApi ?? config.consulApi,
    dockerHost: config.dockerHost,
    dockerAuthFile: config.dockerAuthFile,
    hostUpdates: config.hostUpdates,
    upgrades: config.upgrades,
  };
}
