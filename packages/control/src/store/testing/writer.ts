// A process for tests to kill, or to starve of disk. It prints one line for each answer that the store gives it.
import { writeSync } from 'node:fs';
import { createLogger } from '@roost/shared/log';
import { EmbeddedStore } from '../embedded-store.ts';

const [mode, folder = ''] = process.argv.slice(2);
const store = new EmbeddedStore(folder, createLogger('writer', 'silent'), mode === 'forever' ? 1 : undefined);
let { index } = await store.load();

async function write(padding = '') {
  const value = { index: ++index, padding };
  const entries = ['latest', `slot-${value.index % 5}`].map((key) => ({ table: 'nodes', key, value }));
  const { kind } = await store.write({ index: value.index, entries });
  writeSync(1, `${kind} ${value.index}\n`);
}

while (mode === 'forever') await Promise.all([write(), write('x'.repeat(index % 300))]);

await write();
await write('x'.repeat(100_000));
({ index } = await store.load());
await write();
