import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nearPage, newestFirst, pageOf } from './page.ts';
import { readQuery } from './query.ts';

test('the pages of any list come to that list in order, whichever way it is read', () => {
  const indexes = fc.array(fc.nat(12), { maxLength: 80, size: 'max' });
  const property = fc.property(indexes, fc.integer({ min: 1, max: 9 }), fc.boolean(), (indexes, size, isReversed) => {
    const items = indexes.map((createIndex, at) => ({ id: String((at * 37) % 101), createIndex, modifyIndex: 0 }));
    const sorted = items.map(newestFirst.keyOf).sort();
    for (const order of [newestFirst, { ...newestFirst, compare: undefined }]) {
      const keys: string[] = [];
      for (let token: string | undefined = ''; token !== undefined; ) {
        const request = new Request(`http://server/?per_page=${size}&reverse=${isReversed}&next_token=${token}`);
        const query = readQuery(request, () => true);
        const page = pageOf(items, order, query);
        expect(page.items).toHaveLength(Math.min(size, items.length - keys.length));
        const oldestFirst = items.toSorted((a, b) => a.createIndex - b.createIndex);
        const isListed = ({ id }) => Number(id) % 3 > 0;
        expect(pageOf(nearPage(oldestFirst, isListed, query), newestFirst, query)).toEqual(
          pageOf(items.filter(isListed), newestFirst, query),
        );
        keys.push(...page.items.map(newestFirst.keyOf));
        token = page.nextToken;
      }
      expect(keys).toEqual(isReversed ? sorted.toReversed() : sorted);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
