import { existsSync } from 'node:fs';
import path from 'node:path';
import { toolPath } from '@roost/agent/drivers/raw-exec/command';
import { findEtcd } from '@roost/control/etcd/binary';
import { readMembership } from '@roost/control/servers/membership';
import { type Finding, ok, problem, problemFrom, warning } from './finding.ts';
import type { Daemon } from './subject.ts';

/** The daemons themselves, and the host's programs that they run. */
export async function checkPrograms(daemons: readonly Daemon[]): Promise<Finding[]> {
  const flock = isInstalled('flock') ? [] : [problem('The program flock is missing.', 'sudo apt install util-linux')];
  const needs = await Promise.all(
    daemons.map((daemon) => (daemon.role === 'agent' ? agentNeeds : serverNeeds)(daemon)),
  );
  return [...daemons.map(describeStanding), ...flock, ...needs.flat()];
}

export function isInstalled(program: string): boolean {
  const folders = toolPath().split(':');
  return folders.some((folder) => existsSync(path.join(folder, program)));
}

function describeStanding({ role, standing, dataDir }: Daemon): Finding {
  if (standing === 'running') return ok(`The ${role} is running, with its data in ${dataDir}.`);
  if (standing === 'new') return ok(`No ${role} has run in ${dataDir} yet.`);
  return warning(`The ${role} of ${dataDir} is not running.`, `Start it, and read what it says: roost ${role}`);
}

async function agentNeeds({ config }: Daemon): Promise<Finding[]> {
  if (config.isRouting === false) return [];
  const loss = "so this host cannot route Kubernetes Services or the containers' DNS";
  if (!isInstalled('nft')) return [warning(`The program nft is missing, ${loss}.`, 'sudo apt install nftables')];
  if (process.getuid?.() === 0) return [];
  return [warning(`This user is not root, ${loss}.`, 'Run the agent as root, or with --routing off.')];
}

async function serverNeeds({ config, dataDir }: Daemon): Promise<Finding[]> {
  const membership = await readMembership(dataDir).catch(() => undefined);
  if (!membership && !config.servers && (config.expectedServers ?? 1) < 2) return [];
  try {
    return [ok(`etcd ${(await findEtcd(config.etcd ?? membership?.settings?.etcd)).version} is installed.`)];
  } catch (error) {
    return [problemFrom(error, 'sudo apt install etcd-server')];
  }
}
