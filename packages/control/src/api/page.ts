import { RoostError } from '@roost/shared/errors';
import { compareText } from '@roost/shared/text-order';
import type { Stamped } from '../state/stamped.ts';
import type { Query } from './query.ts';

export interface Order<Item> {
  /** Unique, and the same for as long as the item exists, so that pages neither skip nor repeat under change. */
  keyOf(item: Item): string;
  /** The order of the keys, for a table so large that making them all would be felt. */
  readonly compare?: (a: Item, b: Item) => number;
  readonly isReversedByDefault?: true;
}

export const newestFirst: Order<Stamped & { readonly id: string }> = {
  keyOf: ({ createIndex, id }) => `${String(createIndex).padStart(16, '0')}.${id}`,
  compare: (a, b) => a.createIndex - b.createIndex || compareText(a.id, b.id),
  isReversedByDefault: true,
};

/** Sorts a list, and cuts from it what `per_page` and `next_token` ask for. */
export function pageOf<Item>(
  items: readonly Item[],
  order: Order<Item>,
  query: Query,
): { items: Item[]; nextToken: string | undefined } {
  const direction = directionOf(order, query);
  const size = query.count('per_page') || items.length;
  const from = startOf(query);
  const isPast = (key: string): boolean => from !== undefined && direction * compareText(key, from) < 0;
  const { compare } = order;
  const page = compare
    ? leastOf(
        items,
        size + 1,
        (a, b) => direction * compare(a, b),
        (item) => from !== undefined && isPast(order.keyOf(item)),
      )
    : leastOf(
        items.map((item) => ({ item, key: order.keyOf(item) })),
        size + 1,
        (a, b) => direction * compareText(a.key, b.key),
        ({ key }) => isPast(key),
      ).map(({ item }) => item);
  const next = page[size];
  return { items: page.slice(0, size), nextToken: next && tokenOf(order.keyOf(next)) };
}

/** Narrows records down to all that a page of `newestFirst` could show, without looking at those beyond it. */
export function nearPage<Item extends Stamped>(
  oldestFirst: readonly Item[],
  isListed: (item: Item) => boolean,
  query: Query,
): Item[] {
  const direction = directionOf(newestFirst, query);
  const size = query.count('per_page') || oldestFirst.length;
  const fromIndex = Number.parseInt(startOf(query) ?? '', 10);
  const near: Item[] = [];
  // Those that one transaction made are in no order, so they are taken whole, and may all be past at the start.
  let sure = 0;
  for (const item of direction < 0 ? oldestFirst.toReversed() : oldestFirst) {
    if (sure > size && item.createIndex !== near.at(-1)?.createIndex) break;
    if (direction * (item.createIndex - fromIndex) < 0 || !isListed(item)) continue;
    near.push(item);
    if (item.createIndex !== fromIndex) sure += 1;
  }
  return near;
}

function directionOf({ isReversedByDefault }: Pick<Order<never>, 'isReversedByDefault'>, query: Query): 1 | -1 {
  return (query.flag('reverse') ?? isReversedByDefault) ? -1 : 1;
}

/** The first so many in order, without sorting the rest. Those that are past come before all the others. */
function leastOf<Item>(
  items: readonly Item[],
  count: number,
  compare: (a: Item, b: Item) => number,
  isPast: (item: Item) => boolean,
): Item[] {
  // Records mostly come in the order of their making, and most are passed over if the wanted end is seen first.
  const [first, last] = [items[0], items.at(-1)];
  const ordered = first && last && compare(last, first) < 0 ? items.toReversed() : items;
  let kept: Item[] = [];
  let floor: Item | undefined;
  let ceiling: Item | undefined;
  for (const item of ordered) {
    if ((ceiling && compare(item, ceiling) > 0) || (floor && compare(item, floor) < 0)) continue;
    if (isPast(item)) floor = item;
    else if (kept.push(item) === 2 * count) {
      kept = kept.sort(compare).slice(0, count);
      ceiling = kept.at(-1);
    }
  }
  return kept.sort(compare).slice(0, count);
}

function tokenOf(key: string): string {
  return Buffer.from(key).toString('base64url');
}

function startOf(query: Query): string | undefined {
  const token = query.text('next_token');
  if (token === undefined) return undefined;
  const key = Buffer.from(token, 'base64url').toString();
  if (tokenOf(key) === token) return key;
  throw new RoostError('invalid', 'The query parameter "next_token" is not one that this server gave.', {
    hint: "Pass the previous page's X-Nomad-NextToken header unchanged.",
  });
}
