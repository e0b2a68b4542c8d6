import { RoostError } from '@roost/shared/errors';
import { compareText } from '../state/canonical.ts';
import type { Stamped } from '../state/stamped.ts';
import type { Query } from './query.ts';

export interface Order<Item> {
  /** Unique, and the same for as long as the item exists, so that pages neither skip nor repeat under change. */
  keyOf(item: Item): string;
  readonly isReversedByDefault: boolean;
}

export const newestFirst: Order<Stamped & { readonly id: string }> = {
  keyOf: ({ createIndex, id }) => `${String(createIndex).padStart(16, '0')}.${id}`,
  isReversedByDefault: true,
};

/** Sorts a list, and cuts from it what `per_page` and `next_token` ask for. */
export function pageOf<Item>(
  items: readonly Item[],
  order: Order<Item>,
  query: Query,
): { items: Item[]; nextToken: string | undefined } {
  const direction = (query.flag('reverse') ?? order.isReversedByDefault) ? -1 : 1;
  const from = startOf(query);
  const rest = items
    .map((item) => ({ item, key: order.keyOf(item) }))
    .filter(({ key }) => from === undefined || direction * compareText(key, from) >= 0)
    .sort((a, b) => direction * compareText(a.key, b.key));
  const size = query.count('per_page') || rest.length;
  const next = rest[size];
  return { items: rest.slice(0, size).map(({ item }) => item), nextToken: next && tokenOf(next.key) };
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
