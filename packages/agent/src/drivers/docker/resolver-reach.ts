import type { DockerConfig } from '@roost/shared/driver-config';
import { resolverAddresses } from '../../network/ruleset.ts';
import type { Launch } from '../driver.ts';
import { networkModeOf } from './container-network.ts';
import type { Engine } from './engine.ts';

/**
 * The agent's resolver is reached through the host's kernel. A container whose packets go around that, as on a
 * macvlan network, would resolve nothing with it, and so keeps Docker's default.
 */
export async function withReachableDns(
  engine: Engine,
  launch: Launch<DockerConfig>,
  signal: AbortSignal,
): Promise<Launch<DockerConfig>> {
  const usesAgentResolver = resolverAddresses.some((address) => launch.dns?.servers.includes(address));
  if (!launch.dns || !usesAgentResolver) return launch;
  const mode = networkModeOf(launch.config) || launch.sharedNetwork || 'bridge';
  return (await reachesHost(engine, mode, signal)) ? launch : { ...launch, dns: { ...launch.dns, servers: [] } };
}

async function reachesHost(engine: Engine, mode: string, signal: AbortSignal): Promise<boolean> {
  if (['bridge', 'default', 'host'].includes(mode)) return true;
  if (mode === 'none' || !/^\w[\w.-]*$/.test(mode)) return false;
  const network = await engine.find<{ Driver: string; Internal: boolean }>({ path: `/networks/${mode}` }, signal);
  return network?.Driver === 'bridge' && !network.Internal;
}
