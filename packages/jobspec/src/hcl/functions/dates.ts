import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import { monthNames, weekdayNames } from '@roost/shared/go-text';
import { ArgumentError, type Budget } from '../scope.ts';
import { asString, stringValue, type Value } from '../value.ts';
import { type Arguments, define, type FunctionTable } from './define.ts';
import { formatTimestamp, parseTimestamp, type Timestamp } from './timestamp.ts';

export function dateFunctions(): FunctionTable {
  return {
    formatdate: define('format, timestamp', formatDate),
    timeadd: define('timestamp, duration', addDuration),
  };
}

function asTimestamp(value: Value): Timestamp {
  const timestamp = parseTimestamp(asString(value));
  if (!timestamp) throw new RoostError('invalid', 'Expected an RFC 3339 timestamp, such as "2025-01-31T08:00:00Z".');
  return timestamp;
}

function addDuration(args: Arguments): Value {
  const timestamp = args.read(0, asTimestamp);
  const durationNs = parseDurationNs(args.text(1));
  if (durationNs === undefined)
    throw new ArgumentError(1, 'Expected a duration such as "1h30m".', 'The largest unit is h.');
  const seconds = Math.floor((timestamp.nanoseconds + durationNs) / 1e9);
  return stringValue(formatTimestamp({ ...timestamp, wall: new Date(timestamp.wall.getTime() + seconds * 1000) }));
}

function formatDate(args: Arguments, budget: Budget): Value {
  const fields = fieldsOf(args.read(1, asTimestamp));
  budget.charge(20 + args.text(0).length);
  const text = args
    .text(0)
    .replace(/''|'([^']*(?:''[^']*)*)('?)|([A-Za-z])\3*/g, (token, literal?: string, close?: string) => {
      if (token === "''") return "'";
      if (close === '') throw new ArgumentError(0, 'A quote in the format is never closed.');
      const field = literal?.replaceAll("''", "'") ?? fields.get(token);
      if (field !== undefined) return field;
      const hint = `Use ${[...fields.keys()].join(', ')}, and put other letters in single quotes.`;
      throw new ArgumentError(0, `"${token.slice(0, 10)}" is not a part of a date.`, hint);
    });
  return stringValue(text);
}

function fieldsOf({ wall, zone }: Timestamp): Map<string, string> {
  const year = String(wall.getUTCFullYear()).padStart(4, '0');
  const month = monthNames[wall.getUTCMonth()] ?? '';
  const weekday = weekdayNames[wall.getUTCDay()] ?? '';
  const hour = wall.getUTCHours();
  const offset = zone === 'Z' ? '+00:00' : zone;
  const numbers = {
    M: wall.getUTCMonth() + 1,
    D: wall.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: wall.getUTCMinutes(),
    s: wall.getUTCSeconds(),
  };
  const fields = new Map(
    Object.entries({
      YYYY: year,
      YY: year.slice(-2),
      MMMM: month,
      MMM: month.slice(0, 3),
      EEEE: weekday,
      EEE: weekday.slice(0, 3),
      AA: hour < 12 ? 'AM' : 'PM',
      aa: hour < 12 ? 'am' : 'pm',
      Z: zone,
      ZZZ: zone === 'Z' ? 'UTC' : offset.replace(':', ''),
      ZZZZ: offset.replace(':', ''),
      ZZZZZ: offset,
    }),
  );
  for (const [letter, number] of Object.entries(numbers)) {
    fields.set(letter, String(number)).set(letter + letter, String(number).padStart(2, '0'));
  }
  return fields;
}
