import { RoostError } from '@roost/shared/errors';
import type { World } from '../../world.ts';
import { type Order, pageOf } from '../page.ts';
import type { Call, Reply } from '../route.ts';

export const defaultWaitMs = 5 * 60_000;
export const maxWaitMs = 10 * 60_000;

/** Answers a read. With `?index`, first waits until the answer is not what it was at that index. */
export function readOne(call: Call, topics: readonly string[], view: (world: World) => unknown): Promise<Reply> {
  return readBlocking(call, topics, (world) => ({ kind: 'json', body: view(world) }));
}

export interface Listing<Item> {
  readonly topics: readonly string[];
  readonly order: Order<Item>;
  select(world: World): readonly Item[];
  show(world: World, item: Item): unknown;
}

/** The same for a list, of which only the page that was asked for is translated. */
export function readList<Item>(call: Call, { topics, order, select, show }: Listing<Item>): Promise<Reply> {
  return readBlocking(call, topics, (world) => {
    const { items, nextToken } = pageOf(select(world), order, call.query);
    return { kind: 'json', body: items.map((item) => show(world, item)), nextToken };
  });
}

type Answer = Exclude<Reply, { kind: 'stream' }>;
type Look = Answer & { readonly index: number };

async function readBlocking(call: Call, topics: readonly string[], view: (world: World) => Answer): Promise<Reply> {
  const { query, watcher, clock, request } = call;
  const knownIndex = query.count('index');
  const untilMs = clock.monotonicMs() + Math.min(query.durationMs('wait') || defaultWaitMs, maxWaitMs);
  let latest = await look(call, topics, view);
  if (!knownIndex || latest.index > knownIndex) return latest;

  // Topics say what may have changed. Comparing says whether this client would see any difference.
  const known = fingerprint(latest);
  do {
    const hasMissedChange = watcher.indexOf(topics) > latest.index;
    const why = hasMissedChange ? 'changed' : await watcher.next(topics, untilMs, request.signal);
    if (why === 'gave-up') break;
    latest = await look(call, topics, view);
    if (why === 'reset' || clock.monotonicMs() >= untilMs || request.signal.aborted) break;
  } while (latest.index <= knownIndex || fingerprint(latest) === known);
  return latest;
}

async function look(
  { cluster, watcher }: Call,
  topics: readonly string[],
  view: (world: World) => Answer,
): Promise<Look> {
  const { answer, seenIndex } = await cluster.read((world) => ({
    answer: allowMissing(() => view(world)),
    seenIndex: world.state.index,
  }));
  // Later commits may have landed while the read waited for the disk, and the answer must not claim to show them.
  return { ...answer, index: Math.min(watcher.indexOf(topics), seenIndex) };
}

function allowMissing(view: () => Answer): Answer {
  try {
    return view();
  } catch (error) {
    if (error instanceof RoostError && error.code === 'not-found') return { kind: 'error', error };
    throw error;
  }
}

function fingerprint(answer: Answer): string {
  return answer.kind === 'json' ? JSON.stringify([answer.body, answer.nextToken]) : 'missing';
}
