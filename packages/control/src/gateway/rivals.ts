import type { Clock } from '@roost/shared/clock';
import type { Presence } from '@roost/shared/protocol';
import type { AgentSocket } from './agent-socket.ts';

/** An agent that says it is a certain node. */
export interface Claimant {
  readonly socket: AgentSocket;
  readonly presence: Presence | undefined;
  readonly address: string;
}

/**
 * Which of two claimants to one node is a copy, if either is. Only an answer from the older socket proves that there are
 * two agents: after a restart, a reboot or a move to another board, nobody is there.
 */
export async function findCopy(
  holder: Claimant,
  newcomer: Claimant,
  clock: Clock,
  patienceMs: number,
): Promise<Claimant | undefined> {
  const [held, offered] = [holder.presence, newcomer.presence];
  if (!held || !offered || held.runId === offered.runId) return undefined;
  if (!(await answers(holder.socket, offered.runId.slice(0, 16), clock, patienceMs))) return undefined;
  // A copy has moved once more than its original, whichever of them came up first.
  return offered.moves < held.moves ? holder : newcomer;
}

function answers(socket: AgentSocket, question: string, clock: Clock, patienceMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (hasAnswered: boolean): void => {
      cancel();
      socket.off('pong', onPong).off('close', giveUp);
      resolve(hasAnswered);
    };
    const onPong = (data: Buffer): void => void (data.toString() === question && finish(true));
    const giveUp = (): void => finish(false);
    const cancel = clock.after(patienceMs, giveUp);
    socket.on('pong', onPong).on('close', giveUp).ping(question);
  });
}
