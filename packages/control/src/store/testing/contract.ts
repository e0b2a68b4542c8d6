import { expect, test } from 'vitest';
import type { Commit, Store } from '../store.ts';

/** Makes an empty backing, and returns a function that opens a store on it, as each start of a server would. */
export type NewBacking = () => Promise<() => Store>;

export function put(index: number, key: string, value: object = { index }): Commit {
  return { index, entries: [{ table: 'nodes', key, value }] };
}

export async function contentOf(store: Store) {
  const { index, entries } = await store.load();
  return { index, records: Object.fromEntries(entries.map(({ table, key, value }) => [`${table}/${key}`, value])) };
}

/** What every kind of store promises. */
export function testStoreContract(newBacking: NewBacking) {
  async function start() {
    const open = await newBacking();
    const store = open();
    await store.load();
    const afterRestart = async () => {
      await store.close();
      const next = open();
      return contentOf(next).finally(() => next.close());
    };
    return { store, afterRestart };
  }

  test('a store that was never written loads as index 0', async () => {
    const { afterRestart } = await start();
    expect(await afterRestart()).toEqual({ index: 0, records: {} });
  });

  test('a restore skips indexes, and the store loads again and goes on from there', async () => {
    const { store, afterRestart } = await start();
    await store.write(put(1, 'a'));
    expect(await store.write({ ...put(500, 'a'), afterIndex: 1 })).toEqual({ kind: 'committed' });
    expect((await store.load()).index).toBe(500);
    await store.write(put(501, 'a'));
    expect(await afterRestart()).toEqual({ index: 501, records: { 'nodes/a': { index: 501 } } });
  });

  test('puts, replacements and deletions outlast a restart', async () => {
    const { store, afterRestart } = await start();
    await store.write(put(1, 'a'));
    await store.write(put(2, 'b'));
    const entries = [
      { table: 'nodes', key: 'a' },
      { table: 'nodes', key: 'never-there' },
      { table: 'nodes', key: 'b', value: { name: 'new' } },
      { table: 'jobs', key: 'a', value: { name: 'job' } },
    ];
    expect(await store.write({ index: 3, entries })).toEqual({ kind: 'committed' });
    expect(await afterRestart()).toEqual({
      index: 3,
      records: { 'nodes/b': { name: 'new' }, 'jobs/a': { name: 'job' } },
    });
  });

  test('the index outlasts the last record', async () => {
    const { store, afterRestart } = await start();
    await store.write(put(1, 'a'));
    await store.write({ index: 2, entries: [{ table: 'nodes', key: 'a' }] });
    expect(await afterRestart()).toEqual({ index: 2, records: {} });
  });

  test('any text is an ordinary key or value', async () => {
    const { store, afterRestart } = await start();
    const texts = ['__proto__', 'constructor', '', 'a/b', 'line\nbreak\x1e\0', 'é🐓\u2028', '7'];
    const value = Object.fromEntries(texts.map((text) => [text, `${text}\ud800`]));
    await store.write({ index: 1, entries: texts.map((key) => ({ table: 'jobs', key, value })) });
    const { records } = await afterRestart();
    expect(texts.map((key) => JSON.stringify(records[`jobs/${key}`]))).toEqual(texts.map(() => JSON.stringify(value)));
  });

  test('overlapping writes commit and answer in the order of the calls', async () => {
    const { store, afterRestart } = await start();
    const indexes = Array.from({ length: 100 }, (_, position) => position + 1);
    const answered: number[] = [];
    const writes = [];
    for (const index of indexes) {
      writes.push(store.write(put(index, 'a')).then(() => answered.push(index)));
      if (index % 7 === 0) await new Promise(setImmediate);
    }
    await Promise.all(writes);
    expect(answered).toEqual(indexes);
    expect(await afterRestart()).toEqual({ index: 100, records: { 'nodes/a': { index: 100 } } });
  });

  test('after a write that did not commit, none does until the next load', async () => {
    const { store, afterRestart } = await start();
    await store.write(put(1, 'a'));
    expect((await store.write(put(5, 'skips-ahead'))).kind).toBe('refused');
    expect((await store.write(put(2, 'too-soon'))).kind).toBe('refused');
    expect((await store.load()).index).toBe(1);
    expect((await store.write(put(2, 'b'))).kind).toBe('committed');
    expect(Object.keys((await afterRestart()).records).sort()).toEqual(['nodes/a', 'nodes/b']);
  });

  test('closing waits for the writes under way, and refuses later ones', async () => {
    const { store, afterRestart } = await start();
    const underWay = store.write(put(1, 'a'));
    expect((await afterRestart()).index).toBe(1);
    expect((await underWay).kind).toBe('committed');
    expect((await store.write(put(2, 'b'))).kind).toBe('refused');
  });
}
