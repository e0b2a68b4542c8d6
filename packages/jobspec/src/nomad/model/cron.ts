import { messageOf } from '@roost/shared/errors';
import type { Periodic } from '@roost/shared/job';
import { Cron } from 'croner';

const dayMs = 86_400_000;

/**
 * The first moment after `afterMs` at which the zone's clocks show a time that one of the crons names, whether or not
 * the schedule is enabled. As in Nomad, a time that daylight saving skips is left out, and one it repeats comes twice.
 */
export function nextLaunchMs(periodic: Pick<Periodic, 'crons' | 'timeZone'>, afterMs: number): number | undefined {
  const crons = periodic.crons.map(compile);
  const offsetMsAt = offsetsOf(periodic.timeZone);
  // Croner moves a skipped time and drops a repeated one, so it is only asked about stretches with one offset.
  for (let fromMs = Math.floor(afterMs); ; ) {
    const offsetMs = offsetMsAt(fromMs + 1);
    const wallClock = new Date(fromMs + offsetMs);
    const launchMs = Math.min(...crons.map((cron) => cron.nextRun(wallClock)?.getTime() ?? Infinity)) - offsetMs;
    const untilMs = Math.min(launchMs, fromMs + dayMs);
    if (offsetMsAt(untilMs) !== offsetMs) fromMs = lastWhere((atMs) => offsetMsAt(atMs) === offsetMs, fromMs, untilMs);
    else if (launchMs === untilMs) return launchMs;
    else if (launchMs === Infinity) return undefined;
    else fromMs = Math.max(untilMs, launchMs - dayMs);
  }
}

/** Why a text is no cron expression, if it is not. */
export function faultOfCron(expression: string): string | undefined {
  try {
    compile(expression);
    return undefined;
  } catch (error) {
    return messageOf(error).replace(/^CronPattern: /, '');
  }
}

export function isTimeZone(name: string): boolean {
  try {
    offsetsOf(name);
    return true;
  } catch {
    return false;
  }
}

function compile(expression: string): Cron {
  return new Cron(withSevenFields(expression), { utcOffset: 0, sloppyRanges: true });
}

/** Nomad's sixth field is the year, where croner's would be the seconds. Both put the seconds first among seven. */
function withSevenFields(expression: string): string {
  const fields = expression.trim().split(/\s+/);
  if (fields.length === 1 && /^@(yearly|annually|monthly|weekly|daily|hourly)$/.test(fields.join()))
    return fields.join();
  if (fields.length < 5 || fields.length > 7) throw new Error(`it has ${fields.length} fields, and needs 5, 6 or 7`);
  const all = [...(fields.length < 7 ? ['0'] : []), ...fields, ...(fields.length === 5 ? ['*'] : [])].join(' ');
  // Croner would take a text with a colon for a date.
  if (/[^\w *?,/#-]/.test(all)) throw new Error('it may hold only numbers, names and * ? , - / #');
  return all.replaceAll('?', '*').replace(longNames, (name) => name.slice(0, 3));
}

const longNames =
  /\b((mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|june|july|august|(septem|octo|novem|decem)ber)/gi;

/** How far the zone's clocks are ahead of UTC at any moment. */
function offsetsOf(timeZone: string): (atMs: number) => number {
  // Go calls the machine's own zone "Local".
  const format = new Intl.DateTimeFormat('en-US', {
    timeZone: timeZone === 'Local' ? undefined : timeZone,
    timeZoneName: 'longOffset',
  });
  return (atMs) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(atMs)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  };
}

/** The last whole number before `high` for which the claim, true just above `low`, still holds. */
function lastWhere(holds: (value: number) => boolean, low: number, high: number): number {
  if (high - low <= 1) return low;
  const middle = Math.floor((low + high) / 2);
  return holds(middle) ? lastWhere(holds, middle, high) : lastWhere(holds, low, middle);
}
