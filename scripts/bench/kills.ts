import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { buildProgram } from './build-program.ts';
import { killRepeatedly } from './kill-rounds.ts';

/** Kills a lone server under writes, again and again, and fails at the first acknowledged write that is lost. */
export async function benchmarkKills(count = '1000'): Promise<void> {
  if (!/^[1-9]\d*$/.test(count)) throw new Error(`"${count}" is not a number of kills. Try: npm run bench -- kills 50`);
  const seed = Number(process.env.SEED ?? 1);
  const folder = await mkdtemp(path.join(os.tmpdir(), 'roost-kills-'));
  const tally = await killRepeatedly({
    program: buildProgram(path.join(folder, 'dist')),
    folder,
    kills: Number(count),
    seed,
    afterKill: (done) => void (done % 100 === 0 && console.log(`${done} kills`)),
  }).catch((error) => {
    throw new Error(`With seed ${seed}: ${error.message}\nThe data directory is kept in ${folder}.`, { cause: error });
  });
  console.log(`${count} kills with seed ${seed}, and no acknowledged write was lost`);
  console.table(tally);
  await rm(folder, { recursive: true });
}
