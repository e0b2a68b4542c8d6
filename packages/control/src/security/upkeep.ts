import type { Server, Socket } from 'node:net';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { ServerClock } from '../time/server-clock.ts';

export interface UpkeepParts {
  readonly server: Server;
  readonly clock: ServerClock;
  readonly log: Logger;
  /** The names and addresses that the certificates should cover now. */
  names(): readonly string[];
  /** Issues whatever no longer fits, and puts it to use. */
  renew(names: readonly string[]): Promise<void>;
  /** Called after each look at the host's addresses. */
  onLooked(): void;
}

/** Node is not told of a new address, so the host's are compared this often. That touches neither disk nor network. */
const lookEveryMs = 30_000;
const renewEveryMs = 24 * 3_600_000;

/** Keeps a running server's certificates in date, and in step with its addresses. Returns what stops that. */
export function keepCertificatesFit(parts: UpkeepParts, covered: readonly string[]): () => Promise<void> {
  const { server, clock, log } = parts;
  let renewedAtMs = clock.nowMs();
  let turn = Promise.resolve();
  let isStopped = false;
  const renewIfDue = async (): Promise<void> => {
    if (isStopped) return;
    const names = parts.names();
    const isSame = names.length === covered.length && names.every((name) => covered.includes(name));
    if (!isSame || Math.abs(clock.nowMs() - renewedAtMs) >= renewEveryMs) {
      await parts.renew(names);
      [covered, renewedAtMs] = [names, clock.nowMs()];
      if (!isSame) log.info({ names }, "This host's addresses have changed, and its certificate with them");
    }
    parts.onLooked();
  };
  const look = (): Promise<void> => {
    turn = turn
      .then(renewIfDue)
      .catch((error) => log.error({ reason: messageOf(error) }, 'Cannot renew the certificates'));
    return turn;
  };
  const lookLater = (): (() => void) =>
    clock.after(lookEveryMs, () => {
      cancel = lookLater();
      void look();
    });
  let cancel = lookLater();
  const stopFollowing = clock.onStep(() => void look());
  /** The first caller at a new address waits for a certificate that covers it. */
  const onConnection = (socket: Socket): void => {
    const address = socket.localAddress?.replace(/^::ffff:/, '') ?? '';
    if (covered.includes(address) || address.startsWith('127.')) return;
    socket.pause();
    void look().then(() => socket.resume());
  };
  server.on('connection', onConnection);
  return () => {
    isStopped = true;
    cancel();
    stopFollowing();
    server.off('connection', onConnection);
    return turn;
  };
}
