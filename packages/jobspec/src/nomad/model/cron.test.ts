import { expect, test } from 'vitest';
import { faultOfCron, nextLaunchMs } from './cron.ts';

function launches(crons, timeZone, after, count) {
  const times = [];
  for (let atMs = Date.parse(after); times.length < count; ) {
    atMs = nextLaunchMs({ crons, timeZone }, atMs);
    if (atMs === undefined) break;
    times.push(new Date(atMs).toISOString().slice(0, 19));
  }
  return times;
}

test.each([
  ['@daily', '2027-01-02T00:00:00'],
  ['@weekly', '2027-01-03T00:00:00'],
  ['*/15 * * * *', '2027-01-01T12:15:00'],
  ['5/20 * * * *', '2027-01-01T12:05:00'],
  ['*/15 * * * * *', '2027-01-01T12:15:00'],
  ['30 4 1 6 * 2031', '2031-06-01T04:30:00'],
  ['*/15 * * * * * *', '2027-01-01T12:00:15'],
  ['0 9 ? February Monday', '2027-02-01T09:00:00'],
  ['0 0 20 * 7', '2027-01-03T00:00:00'],
  ['0 0 L * *', '2027-01-31T00:00:00'],
  ['0 0 LW * *', '2027-01-29T00:00:00'],
  ['0 0 16W * *', '2027-01-15T00:00:00'],
  ['0 0 * * 5L', '2027-01-29T00:00:00'],
  ['0 0 * * 1#2', '2027-01-11T00:00:00'],
  ['0 0 29 2 *', '2028-02-29T00:00:00'],
  ['0 0 30 2 *', undefined],
  ['0 0 * * * 2020', undefined],
])('after noon on New Year 2027, "%s" launches at %s', (cron, expected) => {
  expect(launches([cron], 'UTC', '2027-01-01T12:00:00.400Z', 1)[0]).toBe(expected);
});

test('the earliest of several crons counts, in the time zone', () => {
  expect(launches(['0 18 * * *', '0 6 * * *'], 'Asia/Kolkata', '2027-01-01T00:00Z', 2)).toEqual([
    '2027-01-01T00:30:00',
    '2027-01-01T12:30:00',
  ]);
});

test.each([
  ['a skipped time is left out', '30 2 * * *', '03-13T00:00', ['03-13T07:30', '03-15T06:30']],
  ['the first time after the leap is kept', '0 3 * * *', '03-13T09:00', ['03-14T07:00', '03-15T07:00']],
  ['a repeated time comes twice', '30 1 * * *', '11-07T00:00', ['11-07T05:30', '11-07T06:30', '11-08T06:30']],
  ['an hourly job misses no hour', '@hourly', '11-07T04:30', ['11-07T05:00', '11-07T06:00', '11-07T07:00']],
  ['a distant launch has the offset of its own day', '0 12 4 7 *', '01-01T00:00', ['07-04T16:00']],
])('with daylight saving, %s', (_, cron, after, expected) => {
  expect(launches([cron], 'America/New_York', `2027-${after}Z`, expected.length)).toEqual(
    expected.map((time) => `2027-${time}:00`),
  );
});

test.each(['', '* * * *', '61 * * * *', '*/0 * * * *', '@reboot', '2027-01-01T00:00:00', '0 0 * * mo'])(
  '"%s" is no cron expression',
  (text) => expect(faultOfCron(text)).toEqual(expect.any(String)),
);
