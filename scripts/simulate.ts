import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { messageOf } from '@roost/shared/errors';
import { bundleSimulator } from '@roost/simulator/bundle';
import { readOptions, refuse } from '@roost/simulator/options';
import { type PlantedBug, plantedBugs } from '@roost/simulator/planted-bugs';

/** How many seeds a planted bug may hide from. */
const huntedSeeds = 3000;

const args = process.argv.slice(2);
const { plant, triesPlanted } = readOptions(args);
const chosen = plantedBugs.find(({ name }) => name === plant);
if (plant !== undefined && !chosen) refuse(`--plant takes one of ${plantedBugs.map(({ name }) => name).join(', ')}.`);

const folder = await mkdtemp(path.join(tmpdir(), 'roost-simulator-'));
try {
  process.exitCode = triesPlanted ? await huntPlantedBugs() : ((await simulate(args, chosen, 'inherit')).status ?? 1);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
} finally {
  await rm(folder, { recursive: true });
}

async function simulate(
  flags: readonly string[],
  bug: PlantedBug | undefined,
  stdio: 'inherit' | 'pipe',
): Promise<SpawnSyncReturns<string>> {
  const program = path.join(folder, 'simulator.mjs');
  await bundleSimulator(program, bug);
  // Nearly all that a seed makes is garbage by its end, so a large nursery spares most of the collecting.
  return spawnSync(process.execPath, ['--max-semi-space-size=64', program, ...flags], { stdio, encoding: 'utf8' });
}

/** A bug counts as caught only by a seed that passes without it. */
async function huntPlantedBugs(): Promise<number> {
  let caught = 0;
  for (const bug of plantedBugs) {
    const { stdout, stderr } = await simulate(
      ['--first', '--seeds', `${huntedSeeds}`, '--plant', bug.name],
      bug,
      'pipe',
    );
    const [finding, seed] = /^Seed (\d+) broke .*\nReplay: .*/m.exec(stdout) ?? [];
    const isCaught = seed !== undefined && (await simulate(['--seed', seed], undefined, 'pipe')).status === 0;
    const excuse = seed === undefined ? stderr : `Seed ${seed} fails without the bug too.`;
    console.log(`${isCaught ? 'Caught' : 'MISSED'} ${bug.name}: ${bug.story}.\n${isCaught ? finding : excuse}\n`);
    if (isCaught) caught++;
  }
  console.log(`${caught} of ${plantedBugs.length} planted bugs were caught.`);
  return caught === plantedBugs.length ? 0 : 1;
}
