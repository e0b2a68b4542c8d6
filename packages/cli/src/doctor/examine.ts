import type { Environment } from '../client/local-server.ts';
import type { Target } from '../client/target.ts';
import { checkCertificates } from './certificates.ts';
import { checkClock } from './clock.ts';
import { cliDestinations, destinationsOf } from './destinations.ts';
import { checkDisk } from './disk.ts';
import { checkDocker } from './docker.ts';
import { type Finding, problemFrom, skipped } from './finding.ts';
import { checkPorts } from './ports.ts';
import { checkPrograms } from './programs.ts';
import { checkPath } from './server-path.ts';
import { type Clues, type Daemon, findDaemons } from './subject.ts';

export interface Section {
  readonly topic: string;
  readonly findings: readonly Finding[];
}

/** Runs every check at once, so that the slowest decides how long it takes. */
export async function examine(clues: Clues, target: Target | undefined, env: Environment): Promise<Section[]> {
  const found = await findDaemons(clues, env);
  const isOnlyClient = target && found.length > 1 && found.every(({ standing }) => standing === 'new');
  const daemons = isOnlyClient ? [] : found;
  const each = async (check: (daemon: Daemon) => Promise<Finding[]>, some = daemons): Promise<Finding[]> =>
    (await Promise.all(some.map(check))).flat();
  const agents = daemons.filter(({ role }) => role === 'agent');
  const noDaemon = 'No server or agent runs here.';
  return Promise.all([
    section('Roost', checkPrograms(daemons), noDaemon),
    section('Docker', each(checkDocker, agents), 'Only an agent needs it.'),
    section('Clock', checkClock(daemons), noDaemon),
    section('Disk', each(checkDisk), noDaemon),
    section('Ports', each(checkPorts), noDaemon),
    section('Certificates', each(checkCertificates), noDaemon),
    section('Servers', checkPaths(daemons, target), 'None is known. To try one, add --server and --token.'),
  ]);
}

async function checkPaths(daemons: readonly Daemon[], target: Target | undefined): Promise<Finding[]> {
  const destinations = [
    ...(await Promise.all(daemons.map(destinationsOf))).flat(),
    ...(target ? cliDestinations(target) : []),
  ];
  return (await Promise.all(destinations.map(checkPath))).flat();
}

/** A check that cannot run must not hide the others. Two daemons may well find the same thing. */
async function section(topic: string, check: Promise<Finding[]>, whyNone: string): Promise<Section> {
  const all = await check.catch((error) => [problemFrom(error, "Run this as the daemon's user, as with sudo.")]);
  const findings = [...new Map(all.map((finding) => [finding.message, finding])).values()];
  return { topic, findings: findings.length > 0 ? findings : [skipped(whyNone)] };
}
