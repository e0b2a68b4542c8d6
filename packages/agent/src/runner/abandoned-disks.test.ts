import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { assignment } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { diskFolders, keptAbandonedDisks } from './folders.ts';

test('only the latest abandoned sticky disks are kept, and never is one deleted that is wanted again', async () => {
  const root = scratchFolder();
  const folders = diskFolders(root);
  const claim = async (seat: string) => {
    const id = randomUUID();
    await folders.make(id, [{ task: 'db', hostUser: undefined }]);
    await folders.claimDisk(id, seat, ['db']);
    return { id, file: path.join(folders.locate(id, 'db').local, 'rows') };
  };
  const park = async (seat: string) => {
    const { id, file } = await claim(seat);
    writeFileSync(file, seat);
    await folders.parkDisk(id, seat, ['db']);
  };
  for (const seat of ['stopped', 'returned', 'preparing']) await park(seat);
  for (const seat of ['returned', 'preparing']) await folders.abandonDisk(seat, []);
  await park('returned');
  for (let round = 0; round < keptAbandonedDisks + 5; round++) {
    await park(`purged-${round}`);
    await folders.abandonDisk(`purged-${round}`, ['preparing']);
  }
  expect(readdirSync(path.join(root, 'sticky'))).toHaveLength(keptAbandonedDisks + 3);
  for (const seat of ['stopped', 'returned', 'preparing', `purged-${keptAbandonedDisks + 4}`])
    expect(existsSync((await claim(seat)).file), seat).toBe(true);
});

test('a sticky disk is abandoned only when the server has forgotten its last allocation', async () => {
  const node = await fakeNode();
  const [old, next] = [0, 1].map(() => assignment({ group: { hasStickyDisk: true } }));
  await node.desire([old]);
  await node.desire([next], { stopping: [old.id] });
  await node.desire([], { retained: [next.id] });
  await node.restart();
  expect(node.abandonedSeats).toEqual([]);
  await node.desire([]);
  expect(node.abandonedSeats).toHaveLength(1);
});
