import { commandFor, type Host } from './host.ts';
import type { UnitGoal, UnitPast } from './journal.ts';
import { type Ending, failureOf } from './shell.ts';

/** Past systemd's own 90 s to stop a unit and 90 s to start it. */
const timeoutMs = 5 * 60_000;
/** From here on the code is the shell's, and says that systemctl did not run or was killed. */
const firstShellCode = 126;

export async function observeUnit(name: string, host: Host): Promise<Pick<UnitPast, 'wasEnabled' | 'wasActive'>> {
  return { wasEnabled: await isEnabled(name, host), wasActive: await isActive(name, host) };
}

/** Comes before the files change, since systemd cannot disable a unit whose file is gone. */
export async function retireUnit(unit: UnitGoal, host: Host): Promise<void> {
  if (unit.isEnabled === false) await switchUnit(unit, host);
  if (unit.action === 'stop' && (await isActive(unit.name, host))) await systemctl(['stop', unit.name], host);
}

export async function switchUnit(unit: UnitGoal, host: Host): Promise<void> {
  if (unit.isEnabled === undefined) return;
  if (unit.isEnabled) await systemctl(['enable', unit.name], host);
  else if (await isEnabled(unit.name, host)) await systemctl(['disable', unit.name], host);
}

export async function restartUnit(unit: UnitGoal, host: Host): Promise<void> {
  if (unit.action !== 'restart') return;
  // A unit that crashed on a bad file has hit its start limit, and would refuse to start on the good one.
  await ask(['reset-failed', unit.name], host);
  await systemctl(['restart', unit.name], host);
}

export async function reloadUnits(units: readonly UnitGoal[], host: Host): Promise<void> {
  if (units.length > 0) await systemctl(['daemon-reload'], host);
}

async function isEnabled(name: string, host: Host): Promise<boolean | undefined> {
  const { output } = await ask(['is-enabled', name], host);
  return /^masked/m.test(output) ? undefined : /^enabled$/m.test(output);
}

async function isActive(name: string, host: Host): Promise<boolean> {
  const { output } = await ask(['is-active', name], host);
  return /^(active|activating|reloading)$/m.test(output);
}

function ask(args: readonly string[], host: Host): Promise<Ending> {
  return systemctl(args, host, firstShellCode);
}

async function systemctl(args: readonly string[], host: Host, firstBadCode = 1): Promise<Ending> {
  const ending = await host.shell.run(`${commandFor('systemctl', host).trim()} "$@"`, timeoutMs, args);
  if (ending.code !== undefined && ending.code < firstBadCode) return ending;
  throw failureOf(`"systemctl ${args.join(' ')}"`, ending, timeoutMs);
}
