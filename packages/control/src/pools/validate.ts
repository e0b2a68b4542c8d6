import { faultOfCron, isTimeZone, nextLaunchMs } from '@roost/jobspec/nomad/model/cron';
import { findCycles } from '@roost/shared/cycles';
import { RoostError } from '@roost/shared/errors';
import { writtenQuantity } from '@roost/shared/policies';
import type { HostConfig, MaintenanceWindow, Pool } from '@roost/shared/pool';
import type { State } from '../state/state.ts';
import { allPools } from './lookup.ts';
import { configsOf } from './render.ts';

type Fault = readonly [clause: string, hint: string];

const maxRenderedBytes = 4 * 1024 * 1024;
const namePattern = /^\w[\w.-]{0,127}$/;
const nameFault: Fault = ['its name is not allowed', 'Use up to 128 letters, digits, dots, dashes and underscores.'];

export function checkPool(state: State, pool: Pool, nowMs: number): void {
  const [fault] = faultsOfPool(state, pool, nowMs);
  if (fault) throw refusal('pool', pool.name, fault);
}

export function checkHostConfig(config: HostConfig): void {
  const [fault] = faultsOfConfig(config);
  if (fault) throw refusal('host config', config.name, fault);
}

/** A rendered config travels to each agent in one frame. */
export function checkRenderedSizes(state: State): void {
  for (const pool of allPools(state)) {
    const configs = configsOf(pool, state.table('hostConfigs').values());
    if (configs.reduce((sum, config) => sum + sizeOf(config), 0) <= maxRenderedBytes) continue;
    throw new RoostError('too-large', `The host configs of the pool "${pool.name}" come to more than 4 MiB.`, {
      hint: 'Have an update command download the large files.',
    });
  }
}

const sizes = new WeakMap<HostConfig, number>();

function sizeOf(config: HostConfig): number {
  const bytes = sizes.get(config) ?? Buffer.byteLength(JSON.stringify(config));
  sizes.set(config, bytes);
  return bytes;
}

function* faultsOfPool(state: State, pool: Pool, nowMs: number): Iterable<Fault> {
  if (!namePattern.test(pool.name)) yield nameFault;
  if (pool.name === 'all') yield ['it is built in, and stands for every pool', 'Choose another name.'];
  if (pool.name === 'worker') yield ['that is another name for "default"', 'Write "default", or choose another name.'];
  if (pool.parent === 'all') yield ['its parent is "all"', 'Name one pool. Jobs that ask for "all" run there anyway.'];
  const { amount, unit } = pool.maxUnavailable;
  if (!(amount > 0) || (unit === 'percent' ? amount > 100 : !Number.isInteger(amount))) {
    const written = writtenQuantity(pool.maxUnavailable);
    yield [`it allows ${written} unavailable nodes`, 'Give a whole number from 1, or up to 100%. To stop, pause it.'];
  }
  if (!(pool.stepTimeoutMs > 0)) yield ['its step timeout is not above zero', 'Give a duration such as "30m".'];
  if (!(pool.soakMs >= 0)) yield ['its soak time is negative', 'Give a duration such as "24h".'];
  for (const window of pool.windows) yield* faultsOfWindow(window, nowMs);
  if (pool.after.includes('all')) yield ['it comes after "all", which includes itself', 'Name the pools one by one.'];
  const awaitedBy = (name: string): readonly string[] =>
    (name === pool.name ? pool : state.table('pools').get(name))?.after ?? [];
  const cycle = findCycles([pool.name], awaitedBy).find(([first]) => first === pool.name);
  if (cycle) yield [`it would wait for itself (${cycle.join(' after ')})`, 'Take one of these out of "after".'];
}

function* faultsOfWindow({ cron, durationMs, timeZone }: MaintenanceWindow, nowMs: number): Iterable<Fault> {
  const subject = `its window ${JSON.stringify(cron)}`;
  const fault = faultOfCron(cron);
  if (fault) yield [`${subject} is no cron expression: ${fault}`, 'Saturdays at 02:00 are "0 2 * * SAT".'];
  else if (!isTimeZone(timeZone) || timeZone === 'Local')
    yield [`${subject} has the unknown time zone ${JSON.stringify(timeZone)}`, 'Use a name such as "Europe/Berlin".'];
  else if (!(durationMs > 0)) yield [`${subject} never opens, as it lasts no time`, 'Give a duration such as "4h".'];
  else if (nextLaunchMs({ crons: [cron], timeZone }, nowMs - durationMs) === undefined)
    yield [`${subject} never opens, as no such date is to come`, 'Check its day, month and year.'];
}

function* faultsOfConfig({ name, files, units, update, verify }: HostConfig): Iterable<Fault> {
  if (!namePattern.test(name)) yield nameFault;
  const seen = new Set<string>();
  const isRepeated = (key: string): boolean => seen.size === seen.add(key).size;
  for (const { path, mode } of files) {
    const subject = `the path ${JSON.stringify(path)}`;
    const [start, ...parts] = path.split('/');
    const hint = 'Write it in full, with no "." or "..", as in "/etc/motd".';
    if (parts.includes('..') || start === '..') yield [`${subject} could escape the root folder`, hint];
    if (start !== '' || parts.length === 0 || parts.some((part) => /^\.?$|\p{Cc}/u.test(part)))
      yield [`${subject} is not the absolute path of a file`, hint];
    if (mode > 0o7777) yield [`${subject} has the mode 0${mode.toString(8)}`, 'Give a mode such as "0644".'];
    if (isRepeated(path)) yield [`${subject} comes twice`, 'Keep one of them.'];
  }
  for (const unit of units) {
    const subject = `the unit ${JSON.stringify(unit.name)}`;
    if (!/^[\w:@\\][\w:@\\.-]*\.[a-z]+$|^-\.(mount|slice)$/.test(unit.name))
      yield [`${subject} does not have a systemd unit's name`, 'Write it with its suffix, as in "chrony.service".'];
    if (isRepeated(unit.name)) yield [`${subject} comes twice`, 'Keep one of them.'];
    for (const dropIn of unit.dropIns.filter((each) => !/^[^/\p{Cc}]+\.conf$/u.test(each.name)))
      yield [`${subject} has the drop-in ${JSON.stringify(dropIn.name)}`, 'Give a file name such as "10-limits.conf".'];
  }
  if ([update, verify].some((command) => command && !(command.timeoutMs > 0)))
    yield ['a command has no time to run', 'Give a timeout such as "10m".'];
}

function refusal(noun: string, name: string, [clause, hint]: Fault): RoostError {
  return new RoostError('invalid', `Cannot store the ${noun} ${JSON.stringify(name)}: ${clause}.`, { hint });
}
