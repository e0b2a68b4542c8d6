import { expect, test } from 'vitest';
import { isOutdated, responseTo } from './orders.ts';

test.each([
  [2, 5, 9, false],
  [2, 5, 8, true],
  [2, 4, 99, true],
  [2, 6, 0, false],
  [1, 99, 99, true],
  [3, 0, 0, false],
])(
  'after 2/5/9, a ping of generation %i, term %i and sequence %i is outdated: %s',
  (generation, term, sequence, is) => {
    expect(isOutdated({ generation, term, sequence }, { generation: 2, term: 5, sequence: 9 })).toBe(is);
  },
);

const order = (id: string, hasStarted: boolean) => ({ id, hasStarted, members: [] });

test.each([
  ['keeps the member that it was told to run', order('1', true), '1', 'none'],
  ['starts a new member', order('1', false), undefined, 'start'],
  ['starts a new member in place of an old one', order('2', false), '1', 'start'],
  ['never starts a member that has run before without its data', order('1', true), undefined, 'none'],
  ['drops the data of another member', order('2', true), '1', 'drop'],
  ['drops its member when demoted', undefined, '1', 'drop'],
])('a server %s', (_, given, heldId, response) => {
  expect(responseTo(given, heldId)).toBe(response);
});
