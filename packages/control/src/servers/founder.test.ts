import { expect, test } from 'vitest';
import { chooseFounder, isFounder } from './founder.ts';

const candidate = (id: string) => ({ id, url: `https://${id}` });
const fresh = (id: string, chosen?: string) => ({
  kind: 'fresh' as const,
  ...candidate(id),
  expectedServers: 3,
  knownUrls: [],
  choice: chosen ? candidate(chosen) : undefined,
});

test.each([
  ['nobody until enough have met', fresh('b'), [fresh('a')], undefined],
  ['the lowest id', fresh('b'), [fresh('c'), fresh('a')], 'a'],
  ['the same one while that is silent', fresh('c', 'b'), [fresh('a'), fresh('d')], 'b'],
  ['the same one while that stands', fresh('c', 'b'), [fresh('a'), fresh('b', 'b')], 'b'],
  ['another once that has withdrawn', fresh('c', 'b'), [fresh('a'), fresh('b', 'a')], 'a'],
  ['another once that has restarted', fresh('c', 'b'), [{ ...fresh('e'), url: 'https://b' }, fresh('d')], 'c'],
])('a fresh server chooses %s', (_, self, others, id) => {
  expect(chooseFounder(self, others)?.id).toBe(id);
});

test('a founder needs as many supporters as it expects servers, itself among them', () => {
  expect(isFounder(fresh('a', 'a'), [fresh('b', 'a'), fresh('c', 'a')])).toBe(true);
  expect(isFounder(fresh('a', 'a'), [fresh('b', 'a'), fresh('c')])).toBe(false);
  expect(isFounder(fresh('b', 'a'), [fresh('c', 'b'), fresh('d', 'b'), fresh('e', 'b')])).toBe(false);
});
