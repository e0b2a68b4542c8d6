import { createHash } from 'node:crypto';
import { RoostError } from '@roost/shared/errors';
import type { World } from '../../world.ts';
import { LongList, mostItemsAtOnce } from '../long-list.ts';
import { type Order, pageOf } from '../page.ts';
import type { Call, Reply } from '../route.ts';
import { beginWaiting } from '../waiting.ts';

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
  /** The same, as of this moment however much later it is called. Without it, a list of any length is shown at once. */
  showLater?(world: World): (item: Item) => unknown;
}

/** The same for a list, of which only the page that was asked for is translated. */
export function readList<Item>(call: Call, { topics, order, select, show, showLater }: Listing<Item>): Promise<Reply> {
  return readBlocking(call, topics, (world) => {
    const { items, nextToken } = pageOf(select(world), order, call.query);
    const isLong = showLater && items.length > mostItemsAtOnce;
    const body = isLong ? new LongList(items, showLater(world)) : items.map((item) => show(world, item));
    return { kind: 'json', body, nextToken };
  });
}

type Answer = Exclude<Reply, { kind: 'stream' }>;
type Look = Answer & { readonly index: number };

async function readBlocking(call: Call, topics: readonly string[], view: (world: World) => Answer): Promise<Reply> {
  const { query, watcher, clock, request } = call;
  const knownIndex = query.count('index');
  const untilMs = clock.monotonicMs() + Math.min(query.durationMs('wait') || defaultWaitMs, maxWaitMs);
  if (!knownIndex) return look(call, topics, view);

  // Only a hash of the answer is kept during the wait, since thousands may wait on a list of many megabytes.
  let known: string | undefined;
  let seenIndex = 0;
  const lookForNews = async (): Promise<Look | undefined> => {
    const latest = await look(call, topics, view);
    seenIndex = latest.index;
    // Topics say what may have changed. Comparing says whether this client would see any difference.
    if (latest.index > knownIndex)
      return known === undefined || (await fingerprint(latest)) !== known ? latest : undefined;
    known ??= await fingerprint(latest);
    return undefined;
  };
  let news = await lookForNews();
  if (news) return news;
  const leave = beginWaiting('blocking queries');
  try {
    while (!news && clock.monotonicMs() < untilMs) {
      const hasMissedChange = watcher.indexOf(topics) > seenIndex;
      const why = hasMissedChange ? 'changed' : await watcher.next(topics, untilMs, request.signal);
      if (request.signal.aborted)
        throw new RoostError('unavailable', 'The wait was cut short.', { hint: 'Ask again.' });
      if (why !== 'changed') break;
      news = await lookForNews();
    }
  } finally {
    leave();
  }
  return news ?? look(call, topics, view);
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

async function fingerprint(answer: Answer): Promise<string> {
  if (answer.kind !== 'json') return 'missing';
  const { body, nextToken = '' } = answer;
  const hash = createHash('sha256').update(`${nextToken} `);
  for await (const piece of body instanceof LongList ? body.pieces() : [JSON.stringify(body ?? null)])
    hash.update(piece);
  return hash.digest('base64');
}
