import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { openIdentity } from './identity.ts';

test('what a start is given wins, what it leaves out is remembered, and consents never are', async () => {
  const dataDir = scratchFolder();
  const start = async (given) => (await openIdentity(dataDir)).remember(given);
  const first = { name: 'pi-1', datacenter: 'shed', pool: 'edge', class: 'small', meta: { rack: 'r1', disk: 'ssd' } };
  await start({ ...first, consents: ['raw_exec'] });
  expect(readFileSync(path.join(dataDir, 'identity.json'), 'utf8')).not.toContain('raw_exec');
  expect(await start({ meta: {} })).toEqual(first);

  await start({ class: '', meta: { rack: 'r2' } });
  expect(await start({})).toEqual({ ...first, class: '', meta: { rack: 'r2' } });
  await start({ meta: { rack: '' } });
  expect(await start({})).toEqual({ ...first, class: '', meta: undefined });
});
