import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { systemClock } from '@roost/shared/clock';
import { lockDataDir } from '@roost/shared/data-dir-lock';
import { RoostError } from '@roost/shared/errors';
import { type JoinToken, parseJoinToken } from '@roost/shared/join-token';
import type { Logger } from '@roost/shared/log';
import type { NodeFacts } from '@roost/shared/node';
import { parseServerAddress } from '@roost/shared/server-address';
import { Discovery } from './discovery/discovery.ts';
import { DockerDriver } from './drivers/docker/docker-driver.ts';
import { RawExecDriver } from './drivers/raw-exec/raw-exec-driver.ts';
import { probe } from './health/probe.ts';
import { chooseAddress } from './host/address.ts';
import { nodeFacts, nodeNameOf } from './host/facts.ts';
import { openHostOrders } from './host/host-orders.ts';
import { checkHostVolumes, HostNetworks } from './host/offers.ts';
import { surveyHost } from './host/survey.ts';
import { outliveCopy } from './link/copies.ts';
import { Link } from './link/link.ts';
import { OpenLookups } from './lookups/open-lookups.ts';
import { runHostTool } from './network/host-tools.ts';
import { Router } from './network/router.ts';
import { diskFolders } from './runner/folders.ts';
import { NodeRunner } from './runner/node-runner.ts';
import type { AgentSettings } from './settings.ts';
import { type Identity, openIdentity } from './state/identity.ts';
import { StateFile } from './state/state-file.ts';
import { refuseNewerData } from './state/stored-formats.ts';
import { serveOnDemand } from './streams/on-demand.ts';
import type { Upgrades } from './upgrades/contract.ts';
import { Inventory } from './volumes/inventory.ts';

export interface RunningAgent {
  readonly nodeId: string;
  /** Resolves at the first welcome from a server. */
  readonly connected: Promise<void>;
  /** Rejects when a first join is refused. An agent that has joined never gives up. */
  readonly failed: Promise<never>;
  /** Leaves the tasks running, unless `stopTasks` asks to stop and remove them. */
  close(options?: { readonly stopTasks?: boolean }): Promise<void>;
}

/** An engine that hangs must not keep the agent from its server. */
const firstInventoryMs = 2000;

/** Resolves once the agent runs what its data directory holds, whether or not a server answers. */
export async function startAgent(settings: AgentSettings, log: Logger, upgrades?: Upgrades): Promise<RunningAgent> {
  const token = settings.joinToken === undefined ? undefined : parseJoinToken(settings.joinToken);
  const dataDir = path.resolve(settings.dataDir);
  await refuseNewerData(dataDir);
  const unlock = lockDataDir(dataDir);
  try {
    const start = (): Promise<RunningAgent> => assemble({ ...settings, dataDir }, token, log, upgrades);
    const agent = await outliveCopy(dataDir, token !== undefined, log, start);
    let closing: Promise<void> | undefined;
    return { ...agent, close: (options) => (closing ??= agent.close(options).finally(unlock)) };
  } catch (error) {
    unlock();
    throw error;
  }
}

async function assemble(
  given: AgentSettings,
  token: JoinToken | undefined,
  log: Logger,
  upgrades?: Upgrades,
): Promise<RunningAgent> {
  const { dataDir } = given;
  const clock = systemClock;
  await checkHostVolumes(given.hostVolumes);
  const identity = await openIdentity(dataDir);
  const settings = { ...given, ...(await identity.remember(given)) };
  const { nodeId, membership } = identity.current();
  const servers = serversToTry(settings, identity.current(), token);
  const [stateFile, host, address] = await Promise.all([
    StateFile.open(dataDir, clock, log),
    surveyHost(dataDir),
    chooseAddress(settings, servers, membership?.address),
  ]);

  const lookups = await OpenLookups.open(dataDir, clock, log);
  const discovery = await Discovery.open({ settings, nodeId, address, dataDir, lookups, run: runHostTool, clock, log });
  const hostOrders = await openHostOrders({
    folder: path.join(dataDir, 'host'),
    isAllowed: settings.consents?.includes('host_updates') ?? false,
    settings: settings.hostUpdates ?? {},
    clock,
    log,
    onReport: (report) => link.reportHost(report),
  });
  const hostNetworks = new HostNetworks(settings.hostNetworks, clock, log, () => link.sendFacts());
  let { desired } = stateFile.initial;
  const docker = {
    dataDir,
    policy: settings.docker,
    imagesFile: path.join(dataDir, 'images.json'),
    wantedImages: () => desired?.assignments.flatMap(({ keptImages = [] }) => keptImages) ?? [],
    host: settings.dockerHost,
    authFile: settings.dockerAuthFile,
    totalCpuMhz: settings.total?.cpuMhz ?? host.total.cpuMhz,
  };
  const drivers = {
    docker: new DockerDriver({ nodeId, nodeName: nodeNameOf(settings), ...docker, clock, log }),
    raw_exec: new RawExecDriver({ stateDir: path.join(dataDir, 'raw_exec'), clock, log }),
  };
  const router = await Router.open({
    nodeId,
    dataDir,
    isEnabled: settings.isRouting ?? false,
    docker: drivers.docker,
    run: runHostTool,
    clock,
    log,
    onAttributesChange: () => link.sendFacts(),
  });
  const inventory = new Inventory({ docker: drivers.docker, dataDir, log, onChange: () => link.sendFacts() });
  const facts = (): NodeFacts => {
    const fingerprints = { docker: drivers.docker.fingerprint(), raw_exec: drivers.raw_exec.fingerprint() };
    const { volumes } = inventory;
    return {
      ...nodeFacts(settings, host, address, fingerprints, router.attributes(), hostNetworks.found),
      ...(volumes && { volumes }),
      ...(upgrades && { program: upgrades.facts() }),
    };
  };

  const runner: NodeRunner = new NodeRunner(stateFile.initial, {
    clock,
    log,
    drivers,
    probe,
    lookups,
    server: () => link.server,
    resolver: () => discovery.resolver(),
    random: Math.random,
    folders: diskFolders(path.join(dataDir, 'alloc')),
    node: () => ({ ...facts(), id: nodeId }),
    searchPath: process.env.PATH,
    store: (state) => {
      desired = state.desired;
      return stateFile.save(state);
    },
    onReports: (reports) => {
      link.report(reports);
      void inventory.refresh();
      void router.refresh();
    },
    // An engine that is back is offered for work only together with its volumes.
    onFingerprintChange: () => {
      if (!drivers.docker.fingerprint().status.isHealthy) link.sendFacts();
      void inventory.refresh('all').then(() => link.sendFacts());
    },
  });
  const serveRequest = serveOnDemand({ runner, drivers, inventory, nodeId, dataDir, clock });
  const link: Link = new Link({
    serveRequest,
    servers,
    token,
    identity,
    facts,
    runner,
    router,
    lookups,
    hostOrders,
    upgrades,
    clock,
    log,
  });
  upgrades?.attach({
    credential: identity.current().credential,
    server: () => link.server,
    sendFacts: () => link.sendFacts(),
  });
  await runner.open();
  await Promise.race([inventory.refresh(), setTimeout(firstInventoryMs, undefined, { ref: false })]);
  void router.refresh();
  await hostOrders.follow(undefined);
  link.open();

  return {
    nodeId,
    connected: link.connected,
    failed: link.failed,
    async close(options): Promise<void> {
      hostNetworks.close();
      inventory.close();
      await link.close();
      await lookups.close();
      await hostOrders.close();
      if (options?.stopTasks) await Promise.all([runner.removeAll(), router.apply([])]);
      await router.close();
      await discovery.close({ removeRules: options?.stopTasks });
      await runner.close();
      await stateFile.close();
    },
  };
}

function serversToTry(settings: AgentSettings, { membership }: Identity, token: JoinToken | undefined): URL[] {
  const addresses = settings.servers.length > 0 ? settings.servers : (membership?.servers ?? []);
  if (addresses.length === 0 || !(membership || token)) {
    const missing = addresses.length === 0 ? 'no server' : 'no join token';
    throw new RoostError('invalid', `This agent has not joined a cluster yet, and was given ${missing}.`, {
      hint: 'Run the line that the server prints when it starts: roost agent --server URL --token TOKEN.',
    });
  }
  const usesTls = Boolean(membership?.caPem ?? token?.caFingerprint);
  return addresses.map((address) => parseServerAddress(address, usesTls));
}
