import { weekdayNames } from '@roost/shared/go-text';
import type { MaintenanceWindow } from '@roost/shared/pool';
import { didYouMean } from '@roost/shared/suggest';
import type { Fields } from '../kubernetes/fields.ts';
import { faultOfCron, isTimeZone, nextLaunchMs } from '../nomad/model/cron.ts';
import { quote } from '../quote.ts';
import { readDurationMs } from './durations.ts';

/** HCL and YAML spell only the key of the time zone differently. */
export function readWindow(window: Fields, zoneKey: string, nowMs: number): MaintenanceWindow {
  const timeZone = readTimeZone(window, zoneKey);
  const durationMs = readDurationMs(window, 'duration') ?? window.missing('duration', 'Say how long it is open: "4h".');
  if (durationMs === 0) {
    window.invalid('duration', 'is 0, so the window never opens.', 'Say how long it is open: "4h".');
  }
  // One that is open now counts, even if it is the last.
  const cron = window.has('cron') ? readCron(window, timeZone, nowMs - (durationMs ?? 0)) : readWeekly(window);
  return { cron, durationMs: durationMs ?? 0, timeZone };
}

function readTimeZone(window: Fields, key: string): string {
  const zone = window.text(key) ?? 'UTC';
  // "Local" would move the window whenever a server in another zone took the lead.
  if (zone !== 'Local' && isTimeZone(zone)) return zone;
  const zones = Intl.supportedValuesOf('timeZone');
  const ofCity = zones.find((each) => each.toLowerCase().endsWith(`/${zone.toLowerCase().replaceAll(' ', '_')}`));
  const hint = didYouMean(ofCity ?? zone, zones) ?? 'Name one such as "Europe/Berlin". See: timedatectl list-timezones';
  return window.invalid(key, `is ${quote(zone)}, which is not a known time zone.`, hint) ?? 'UTC';
}

function readCron(window: Fields, timeZone: string, afterMs: number): string {
  for (const key of ['days', 'start']) {
    if (window.has(key)) window.invalid(key, 'cannot stand beside cron.', 'Keep either cron, or days and start.');
  }
  const cron = window.requiredText('cron');
  const fault = faultOfCron(cron);
  if (fault) {
    const hint = 'Its fields are minute, hour, day, month and weekday: "0 2 * * Sat".';
    window.invalid('cron', `is not a cron expression: ${fault.replace(/\.$/, '')}.`, hint);
  } else if (nextLaunchMs({ crons: [cron], timeZone }, afterMs) === undefined) {
    const hint = 'Name a date that exists and is still to come, or remove the window.';
    window.invalid('cron', `is ${quote(cron)}, so the window never opens.`, hint);
  }
  return cron;
}

function readWeekly(window: Fields): string {
  const days = readDays(window);
  const start = window.text('start') ?? window.missing('start', 'Say when it opens, as in "02:00", or give a cron.');
  const [, hour, minute] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(start ?? '') ?? [];
  if (start !== undefined && hour === undefined) {
    window.invalid('start', `is ${quote(start)}, which is not a time of day.`, 'Write one from "00:00" to "23:59".');
  }
  return `${Number(minute)} ${Number(hour)} * * ${days}`;
}

function readDays(window: Fields): string {
  if (!window.has('days')) return '*';
  const written = window.take('days')?.kind === 'list' ? window.texts('days') : window.text('days')?.split(',');
  if (!written?.length) {
    window.invalid('days', 'is empty, so the window never opens.', 'Name a day, or leave days out for every day.');
  }
  const days = new Set(written?.flatMap((range) => daysIn(window, range)));
  const names = weekdayNames.filter((_, day) => days.has(day)).map((name) => name.slice(0, 3));
  return names.join(',');
}

/** A range may pass the end of the week: "Fri-Mon" is 5, 6, 0 and 1. */
function daysIn(window: Fields, range: string): number[] {
  const ends = range.split('-').map((word) => word.trim().toLowerCase());
  const [first = -1, last = first] = ends.map((word) =>
    weekdayNames.findIndex((name) => word.length >= 3 && name.toLowerCase().startsWith(word)),
  );
  if (first >= 0 && last >= 0 && ends.length <= 2) {
    return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
  }
  const hint = didYouMean(range, weekdayNames) ?? 'Write names or ranges, such as "Sat" and "Mon-Fri".';
  return window.invalid('days', `has ${quote(range)}, which is not a day of the week.`, hint) ?? [];
}
