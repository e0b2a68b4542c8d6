import { expect, test } from 'vitest';
import { testApi } from '../testing/test-api.ts';

test('a variable is read back as it was put, is never stored in the clear, and is written only when it changes', async () => {
  const { get, put, store } = await testApi();
  const Items = JSON.parse('{"password": "hunter2", "__proto__": "é", "constructor": ""}');
  const stored = await put('/v1/var/secrets/db.main', { Items });
  expect(Object.entries((await get('/v1/var/secrets%2Fdb.main')).Items)).toEqual(Object.entries(Items));
  const writes = store.writes;
  expect((await put('/v1/var/secrets/db.main', { Items })).ModifyIndex).toBe(stored.ModifyIndex);
  expect(store.writes).toBe(writes);
  const listed = await get('/v1/vars?prefix=secrets/');
  expect(listed).toMatchObject([{ Namespace: 'default', Path: 'secrets/db.main', ItemCount: 3 }]);
  expect(JSON.stringify([listed, await store.load()])).not.toContain('hunter2');
});

test('check-and-set guards both a put and a delete', async () => {
  const { get, put, send } = await testApi();
  const { ModifyIndex } = await put('/v1/var/a?cas=0', { Items: { k: 'first' } });
  const refused = await send('/v1/var/a?cas=0', { body: { Items: { k: 'second' } } });
  expect([refused.status, refused.body.ModifyIndex, refused.body.Items]).toEqual([409, ModifyIndex, undefined]);
  expect((await send(`/v1/var/a?cas=${ModifyIndex + 1}`, { method: 'DELETE' })).status).toBe(409);
  expect((await get('/v1/var/a')).Items).toEqual({ k: 'first' });
  expect((await send(`/v1/var/a?cas=${ModifyIndex}`, { method: 'DELETE' })).status).toBe(200);
  expect((await send('/v1/var/a')).status).toBe(404);
});

test('a variable of 1 MiB fits, and bad ones are refused without quoting a value', async () => {
  const { put, send } = await testApi();
  await put('/v1/var/big', { Items: { k: 'x'.repeat(1024 * 1024) } });
  for (const [path, Items, message] of [
    ['big', { k: `${'x'.repeat(1024 * 1024)}hunter2` }, /over the limit of 1024 KiB/],
    ['a%20b', { k: 'hunter2' }, /cannot be the path/],
    ['a', {}, /at least one item/],
    ['a', { k: ['hunter2'] }, /"Items" should be/],
    ['a?namespace=nope', { k: 'hunter2' }, /roost namespace apply nope/],
    ['a?lock-acquire', { k: 'hunter2' }, /Locks on variables are not supported/],
  ] as const) {
    const { text } = await send(`/v1/var/${path}`, { body: { Items } });
    expect(text).toMatch(message);
    expect(text).not.toContain('hunter2');
  }
});
