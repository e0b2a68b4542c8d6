import { EventEmitter } from 'node:events';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { State } from '../../state/state.ts';
import { Watcher } from './watcher.ts';

test('a small cluster remembers few of the records that came and went, and no index goes back', () => {
  const cluster = Object.assign(new EventEmitter(), { state: new State() });
  const watcher = new Watcher(cluster as any, new FakeClock());
  const indexes = Array.from({ length: 20_000 }, (_, at) => at + 1);
  for (const index of indexes) cluster.emit('commit', index, [{ table: 'tokens', key: String(index) }]);
  const answers = indexes.map((index) => watcher.indexOf([`tokens/${index}`]));
  expect(new Set(answers).size).toBeLessThanOrEqual(5000);
  expect(answers.filter((answer, at) => answer < indexes[at])).toEqual([]);
});
