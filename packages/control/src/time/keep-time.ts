import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { formatTime } from '@roost/shared/words';
import type { TokenRecord } from '../access/records.ts';
import type { Cluster } from '../cluster.ts';
import type { Applied } from '../state/changes.ts';
import type { Transaction } from '../transaction.ts';
import { latestMomentIn, moveTimers } from './running-timers.ts';
import type { ServerClock } from './server-clock.ts';

/** Keeps what is left of every stored deadline the same, whatever the clock does, until the cluster closes. */
export function keepTime(cluster: Cluster, clock: ServerClock, log: Logger): void {
  const execute = (command: (transaction: Transaction) => void): void =>
    void cluster.execute(command).catch((error) => log.warn({ reason: messageOf(error) }, 'Could not store the time'));

  const beforeMs = clock.nowMs();
  clock.notePassed(latestMomentIn(cluster.state));
  if (!clock.knowsDate) {
    cluster.noteClockStep(clock.nowMs() - beforeMs);
    log.warn(
      `This host does not know the date. Until its clock is set, time counts on from ${formatTime(clock.nowMs())}`,
    );
  }
  // What was set in the future, by a clock that was ahead of this one, counts from now.
  const nowMs = clock.nowMs();
  const early = moveTimers(cluster.state, (setAtMs) => Math.min(0, nowMs - setAtMs));
  if (early.length > 0) execute((transaction) => transaction.apply(early));

  let cancelAlarm = (): void => {};
  const awaitExpiry = (): void => {
    cancelAlarm();
    const atMs = [...cluster.state.table('tokens').values()].reduce(
      (first, token) => Math.min(first, dueAtMs(token)),
      Infinity,
    );
    if (atMs === Infinity) return;
    cancelAlarm = clock.after(atMs - clock.nowMs(), () =>
      clock.nowMs() < atMs ? awaitExpiry() : execute(expireTokens),
    );
  };
  awaitExpiry();

  const stopFollowing = clock.onStep((stepMs) => {
    log.warn(`The clock has been set to ${formatTime(clock.nowMs())}; deadlines keep the time that they had left`);
    cluster.noteClockStep(stepMs);
    execute((transaction) => transaction.apply(moveTimers(transaction.state, () => stepMs)));
    awaitExpiry();
  });
  cluster.on('commit', (_, changes: readonly Applied[]) => {
    if (changes.some(({ table }) => table === 'tokens')) awaitExpiry();
  });
  cluster.once('closed', () => {
    stopFollowing();
    cancelAlarm();
  });
}

function expireTokens(transaction: Transaction): void {
  const due = [...transaction.state.table('tokens')].filter(([, token]) => dueAtMs(token) <= transaction.context.nowMs);
  transaction.apply(due.map(([key, token]) => ({ table: 'tokens', key, value: { ...token, hasExpired: true } })));
}

function dueAtMs({ hasExpired, expiresAtMs = Infinity }: TokenRecord): number {
  return hasExpired ? Infinity : expiresAtMs;
}
