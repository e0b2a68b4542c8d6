import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { type Answer, keyOfLookup, type Lookup } from '@roost/shared/lookup';
import type { Cluster } from '../cluster.ts';
import { Withdrawals } from '../gateway/withdrawals.ts';
import type { Applied } from '../state/changes.ts';
import { isLive } from '../state/lifecycle.ts';
import type { Keyring } from '../variables/keyring.ts';
import { answerTo } from './answer.ts';
import { type Question, Questions } from './questions.ts';

/** A frame is closed once it holds this much, so that none comes to more than twice this. */
export const maxAnswerBytes = 8 * 1024 * 1024;

export interface AnsweringParts {
  readonly cluster: Cluster;
  readonly clock: Clock;
  readonly log: Logger;
  readonly keyring: Keyring;
}

/** An agent's socket. */
export interface Line {
  send(frameText: string, onSent: () => void): void;
}

interface Subscriber {
  readonly line: Line;
  readonly nodeId: string;
  readonly asks: Map<number, Subscription>;
  readonly stale: Set<Ask>;
  /** A stop waits for its word, so it is sent a frame even if no answer differs. */
  isAwaited: boolean;
  isSending: boolean;
}

/** One lookup of one agent. */
interface Ask {
  readonly id: number;
  readonly subscriber: Subscriber;
  sentText?: string;
}

interface Subscription {
  readonly ask: Ask;
  readonly question: Question<Ask>;
}

/** Keeps the agents' open lookups answered, and knows when none of their answers names a stopping instance. */
export class Answering {
  readonly #parts: AnsweringParts;
  readonly #questions = new Questions<Ask>();
  readonly #subscribers = new Map<Line, Subscriber>();
  readonly #withdrawals: Withdrawals<Line>;
  /** The latest commit that has been noted. */
  #index = 0;

  constructor(parts: AnsweringParts) {
    this.#parts = parts;
    this.#withdrawals = new Withdrawals(parts.clock);
  }

  /** Takes the whole set of an agent's open lookups. */
  follow(line: Line, nodeId: string, lookups: readonly { readonly id: number; readonly lookup: Lookup }[]): void {
    const fresh: Subscriber = { line, nodeId, asks: new Map(), stale: new Set(), isAwaited: false, isSending: false };
    const subscriber = this.#subscribers.get(line) ?? fresh;
    this.#subscribers.set(line, subscriber);
    const wanted = new Map(lookups.map(({ id, lookup }) => [id, lookup]));
    for (const [id, subscription] of subscriber.asks) {
      const lookup = wanted.get(id);
      if (!lookup || keyOfLookup(lookup) !== keyOfLookup(subscription.question.lookup)) this.#drop(subscription);
    }
    for (const [id, lookup] of wanted) {
      if (subscriber.asks.has(id)) continue;
      const ask = { id, subscriber };
      subscriber.asks.set(id, { ask, question: this.#questions.ask(lookup, nodeId, ask) });
      subscriber.stale.add(ask);
    }
    this.#sendSoon(subscriber);
  }

  remove(line: Line): void {
    for (const subscription of this.#subscribers.get(line)?.asks.values() ?? []) this.#drop(subscription);
    this.#subscribers.delete(line);
    this.confirm(line, Number.POSITIVE_INFINITY);
  }

  confirm(line: Line, index: number): void {
    this.#withdrawals.confirm(line, index);
  }

  note(index: number, changes: readonly Applied[]): void {
    this.#index = index;
    const concerned = new Set<Question<Ask>>();
    const withdrawn = new Set<Question<Ask>>();
    const nodeIds = new Set<string>();
    for (const change of changes) {
      const nodeId = nodeToldToStop(change);
      for (const question of this.#questions.concernedBy(this.#parts.cluster.state, change)) {
        concerned.add(question);
        if (nodeId === undefined || question.lookup.kind !== 'instances') continue;
        withdrawn.add(question);
        nodeIds.add(nodeId);
      }
    }
    const awaited = [...withdrawn].flatMap(({ askers }) => [...askers].map(({ subscriber }) => subscriber));
    for (const subscriber of awaited) subscriber.isAwaited = true;
    const lines = awaited.map(({ line }) => line);
    this.#withdrawals.begin(index, nodeIds, lines);

    const asks = [...concerned].flatMap(({ askers }) => [...askers]);
    for (const question of concerned) question.text = undefined;
    for (const ask of asks) ask.subscriber.stale.add(ask);
    for (const { subscriber } of asks) this.#sendSoon(subscriber);
  }

  /** Resolves once the agents have heard that what this node is to stop has left the catalog. */
  whenWithdrawn(nodeId: string): Promise<void> {
    return this.#withdrawals.whenEnded([nodeId]);
  }

  #drop({ ask, question }: Subscription): void {
    ask.subscriber.asks.delete(ask.id);
    ask.subscriber.stale.delete(ask);
    this.#questions.drop(question, ask);
  }

  #sendSoon(subscriber: Subscriber): void {
    if (subscriber.isSending) return;
    // A read fails only when the store has. The state is then loaded again, and every agent reconnects.
    this.#sendWhileStale(subscriber).catch((error) => {
      this.#parts.log.warn({ reason: messageOf(error) }, "Could not answer an agent's lookups");
    });
  }

  /** One frame is under way at a time, so a slow agent gets the latest answers and not each one. */
  async #sendWhileStale(subscriber: Subscriber): Promise<void> {
    subscriber.isSending = true;
    try {
      while (subscriber.stale.size > 0 || subscriber.isAwaited) {
        const text = await this.#parts.cluster.read(() => this.#nextFrame(subscriber));
        if (text) await new Promise<void>((resolve) => subscriber.line.send(text, resolve));
      }
    } finally {
      subscriber.isSending = false;
    }
  }

  #nextFrame(subscriber: Subscriber): string | undefined {
    const { stale, asks, isAwaited } = subscriber;
    const answers: string[] = [];
    let bytes = 0;
    for (const ask of stale) {
      if (bytes >= maxAnswerBytes) break;
      stale.delete(ask);
      const question = asks.get(ask.id)?.question;
      const text = question && this.#textOf(question);
      if (text === undefined || text === ask.sentText) continue;
      ask.sentText = text;
      answers.push(`{"id":${ask.id},"answer":${text}}`);
      bytes += Buffer.byteLength(text);
    }
    // Only the last frame of several may say that the agent is up to date.
    const index = stale.size === 0 ? this.#index : 0;
    subscriber.isAwaited &&= stale.size > 0;
    if (answers.length === 0 && !isAwaited) return undefined;
    return `{"type":"answers","index":${index},"answers":[${answers.join()}]}`;
  }

  #textOf(question: Question<Ask>): string {
    const { cluster, keyring } = this.#parts;
    question.text ??= bounded(answerTo(question.lookup, question.nodeId, cluster.state, keyring));
    return question.text;
  }
}

function bounded(answer: Answer): string {
  const text = JSON.stringify(answer);
  if (Buffer.byteLength(text) <= maxAnswerBytes) return text;
  const message = `The ${answer.kind} come to more than ${maxAnswerBytes} bytes. Ask for fewer, by name or by a longer path.`;
  return JSON.stringify({ kind: 'refused', message } satisfies Answer);
}

function nodeToldToStop({ table, before, value }: Applied): string | undefined {
  if (table !== 'allocations' || !before || !isLive(before)) return undefined;
  return !value || value.intent === 'stop' ? before.nodeId : undefined;
}
