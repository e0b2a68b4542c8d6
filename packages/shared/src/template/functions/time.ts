import { monthNames, weekdayNames } from '../../go-text.ts';
import type { Library } from '../context.ts';
import { Fault } from '../template-error.ts';
import { isStruct, type Struct, type Value } from '../value.ts';
import { fixed, text, variadic, whole } from './define.ts';

export const timeFunctions: Library = {
  timestamp: variadic([], text, ([layout = '2006-01-02T15:04:05Z07:00', extra], { sources }) => {
    if (extra !== undefined) throw new Fault('it takes one layout at most');
    return layout === 'unix' ? String(Math.floor(sources.nowMs() / 1000)) : formatTime(sources.nowMs(), layout);
  }),
  sprig_now: fixed([], ({ sources }) => timeValue(sources.nowMs())),
  sprig_date: fixed([text, millisecondsIn], (layout, atMs) => formatTime(atMs, layout)),
  sprig_unixEpoch: fixed([millisecondsIn], (atMs) => String(Math.floor(atMs / 1000))),
};

/** Go's time.Time, always in UTC. */
export function timeValue(atMs: number): Struct {
  const itself = (): Struct => timeValue(atMs);
  const methods = {
    Time: itself,
    UTC: itself,
    Format: (layout: Value = null) => formatTime(atMs, text(layout)),
    Unix: () => BigInt(Math.floor(atMs / 1000)),
    UnixMilli: () => BigInt(Math.floor(atMs)),
    Year: () => BigInt(new Date(atMs).getUTCFullYear()),
  };
  return { noun: 'a time', fields: {}, methods, text: formatTime(atMs, '2006-01-02 15:04:05.999 -0700 MST') };
}

function millisecondsIn(value: Value): number {
  const read = isStruct(value) ? value.methods?.UnixMilli : undefined;
  return read ? Number(read()) : whole(value) * 1000;
}

const layoutParts =
  /January|Jan|Monday|Mon|MST|2006|[Z-]07(?::?00)?|[.,](?:0{1,9}|9{1,9})(?!\d)|0[1-6]|15|_2(?!006)|[1-5]|PM|pm/g;

/** A Go layout shows how the moment "Mon Jan 2 15:04:05 2006" would be written. */
function formatTime(atMs: number, layout: string): string {
  const date = new Date(atMs);
  const [year, month, day, hour] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate(), date.getUTCHours()];
  const numbers = [month + 1, day, hour % 12 || 12, date.getUTCMinutes(), date.getUTCSeconds(), year % 100];
  const words: Readonly<Record<string, string | undefined>> = {
    January: monthNames[month],
    Jan: monthNames[month]?.slice(0, 3),
    Monday: weekdayNames[date.getUTCDay()],
    Mon: weekdayNames[date.getUTCDay()]?.slice(0, 3),
    MST: 'UTC',
    2006: String(year),
    15: String(hour).padStart(2, '0'),
    _2: String(day).padStart(2),
    PM: hour < 12 ? 'AM' : 'PM',
    pm: hour < 12 ? 'am' : 'pm',
  };
  return layout.replace(layoutParts, (part) => {
    if (part.startsWith('Z')) return 'Z';
    if (part.startsWith('-')) return part.replace('-07', '+00');
    if (!/^[.,]/.test(part)) return words[part] ?? String(numbers[Number(part) - 1]).padStart(part.length, '0');
    const fraction = `${part[0]}${String(date.getUTCMilliseconds()).padStart(3, '0')}000000`.slice(0, part.length);
    return part.endsWith('9') ? fraction.replace(/[.,]?0*$/, '') : fraction;
  });
}
