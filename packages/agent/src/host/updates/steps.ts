import { lstat } from 'node:fs/promises';
import path from 'node:path';
import { sleep } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { HostCommand } from '@roost/shared/host-update';
import { unlessMissing } from '../../drivers/missing-file.ts';
import { bootIdOf, commandFor, type Host, settingNamed } from './host.ts';
import type { Goal, Plan } from './journal.ts';
import { type Ending, failureOf } from './shell.ts';
import { reloadUnits, restartUnit, retireUnit, switchUnit } from './units.ts';

const defaultRebootTimeoutMs = 10 * 60_000;
const syncTimeoutMs = 5 * 60_000;
const lookAgainMs = 1000;
/** Each new output is a write to the cluster's store. */
const tellAgainMs = 10_000;
const lastOrdinaryExitCode = 128;

/** Returns whether the host must reboot. */
export async function apply({ forward, updates, reboot }: Plan, host: Host): Promise<boolean> {
  for (const unit of forward.units) await retireUnit(unit, host);
  for (const { path, entry } of removalsFirst(forward)) await host.files.put(path, entry);
  await reloadUnits(forward.units, host);
  for (const { source, script, timeoutMs } of updates) {
    const ending = await host.shell.run(script, timeoutMs);
    if (ending.code !== 0) throw failureOf(`The update command of "${source}"`, ending, timeoutMs);
  }
  // Only now, since an update command may have installed the unit.
  for (const unit of forward.units) await switchUnit(unit, host);
  // What the commands wrote must be on disk before the journal says that they have run.
  if (host.files.root === '/') await host.shell.run('sync', syncTimeoutMs);
  const marker = path.join(host.files.root, 'run/reboot-required');
  if (reboot === 'always' || (reboot === 'if-needed' && (await unlessMissing(lstat(marker))))) return true;
  for (const unit of forward.units) await restartUnit(unit, host);
  return false;
}

/** On a real host the first call never returns, and the one after the boot returns at once. */
export async function reboot(oldBootId: string | undefined, host: Host): Promise<void> {
  const { clock, settings, signal } = host;
  const hasRebooted = async (): Promise<boolean> => ![oldBootId, ''].includes(await bootIdOf(host));
  if (await hasRebooted()) return;
  const timeoutMs = settings.rebootTimeoutMs ?? defaultRebootTimeoutMs;
  const deadlineMs = clock.monotonicMs() + timeoutMs;
  const ending = await host.shell.run(commandFor('reboot', host), timeoutMs);
  // A host that is going down may kill the command before it kills the agent.
  if (ending.code && ending.code <= lastOrdinaryExitCode) throw failureOf('The reboot command', ending, timeoutMs);
  while (!(await hasRebooted())) {
    const leftMs = deadlineMs - clock.monotonicMs();
    if (leftMs <= 0) {
      const problem = `The reboot command ran, but after ${formatDuration(timeoutMs)} the boot id is still the same.`;
      throw new Error(`${problem} Check ${settingNamed('reboot_command, reboot_timeout')}.\n${ending.output}`.trim());
    }
    await sleep(clock, Math.min(leftMs, lookAgainMs), signal);
  }
}

/** Tries until the time is up, since services are still starting after a boot or a restart. */
export async function verify(
  { source, script, timeoutMs }: HostCommand,
  host: Host,
  tell: (output: string) => void,
): Promise<void> {
  const { clock, shell, signal } = host;
  const deadlineMs = clock.monotonicMs() + timeoutMs;
  let last: Ending = await shell.run(script, timeoutMs);
  let toldAtMs = Number.NEGATIVE_INFINITY;
  while (last.code !== 0) {
    const leftMs = Math.floor(deadlineMs - clock.monotonicMs() - lookAgainMs);
    const failure = failureOf(`The verify command of "${source}"`, last, timeoutMs);
    if (leftMs <= 0) throw failure;
    if (clock.monotonicMs() - toldAtMs >= tellAgainMs) {
      toldAtMs = clock.monotonicMs();
      tell(failure.message);
    }
    await sleep(clock, lookAgainMs, signal);
    const ending = await shell.run(script, leftMs);
    // A try that the deadline cut short says less than the one before it.
    if (ending.code !== undefined) last = ending;
  }
  tell('');
}

/** Throws unless every file is back. Returns what went wrong with units, which more tries would not mend. */
export async function restore(back: Goal, host: Host): Promise<string[]> {
  const tryEach = async <Item>(items: readonly Item[], act: (item: Item) => Promise<void>): Promise<string[]> => {
    const problems: string[] = [];
    for (const item of items) {
      await act(item).catch((error: unknown) => problems.push(explain(error)));
      host.signal.throwIfAborted();
    }
    return problems;
  };
  const retiring = await tryEach(back.units, (unit) => retireUnit(unit, host));
  const [stuck] = await tryEach(removalsFirst(back), ({ path, entry }) => host.files.put(path, entry));
  if (stuck) throw new Error(`Cannot put the previous files back: ${stuck}`);
  return [
    ...retiring,
    ...(await tryEach([back.units], (units) => reloadUnits(units, host))),
    ...(await tryEach(back.units, (unit) => switchUnit(unit, host))),
    ...(await tryEach(back.units, (unit) => restartUnit(unit, host))),
  ];
}

export function explain(error: unknown): string {
  return error instanceof RoostError && error.hint ? `${error.message} ${error.hint}` : messageOf(error);
}

/** A file that goes may be in the place of a folder that comes. */
function removalsFirst({ paths }: Goal): Goal['paths'] {
  return paths.toSorted((a, b) => Number(b.entry.kind === 'absent') - Number(a.entry.kind === 'absent'));
}
