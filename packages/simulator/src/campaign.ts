import { play } from './play.ts';
import { drawScenario, type Scenario } from './scenario/draw.ts';
import { keeping, shrink } from './shrink.ts';
import type { Depth } from './trace.ts';

export interface Campaign {
  readonly from: number;
  readonly seeds: number;
  readonly stopsAtFirst: boolean;
  /** What replays a seed, before its own flags. */
  readonly command: string;
}

const progressEvery = 1000;

/** Plays many seeds, and says whether all passed. The first failure of each kind is shrunk and shown. */
export async function runCampaign({ from, seeds, stopsAtFirst, command }: Campaign): Promise<boolean> {
  const counts = new Map<string, number>();
  const failures = new Map<string, number[]>();
  let [played, failed] = [0, 0];
  for (let seed = from; played < seeds && !(stopsAtFirst && failed > 0); seed++) {
    const scenario = drawScenario(seed);
    const { violation, counts: own } = await play(scenario, 'nothing');
    for (const [what, count] of own) counts.set(what, (counts.get(what) ?? 0) + count);
    if (++played % progressEvery === 0)
      console.error(`${played} of ${seeds} seeds, ${failed} failed, ${cpuSeconds()} s of CPU`);
    if (!violation) continue;
    failed++;
    const known = failures.get(violation.invariant);
    if (known) {
      known.push(seed);
      console.error(`Seed ${seed} also broke "${violation.invariant}": ${violation.detail}`);
    } else {
      failures.set(violation.invariant, [seed]);
      await showShrunk(scenario, violation.invariant, command);
    }
  }
  for (const what of [...counts.keys()].sort()) console.log(`${String(counts.get(what)).padStart(10)}  ${what}`);
  console.log(`\n${played} seeds from ${from}: ${failed} failed, in ${cpuSeconds()} s of CPU.`);
  for (const [invariant, broken] of failures)
    console.log(`${broken.length} broke "${invariant}": ${broken.join(', ')}`);
  return failed === 0;
}

/** Prints one run, and says whether it passed. */
export async function show(scenario: Scenario, depth: Depth): Promise<boolean> {
  const { lines, violation } = await play(scenario, depth);
  console.log(lines.join('\n'));
  const { seed } = scenario;
  console.log(violation ? `Seed ${seed} broke "${violation.invariant}": ${violation.detail}` : `Seed ${seed} passed.`);
  return !violation;
}

async function showShrunk(scenario: Scenario, invariant: string, command: string): Promise<void> {
  const places = await shrink(scenario, invariant);
  console.log(`Seed ${scenario.seed}, shortened from ${scenario.steps.length} steps to ${places.length}:`);
  await show(keeping(scenario, places), 'story');
  console.log(`Replay: ${command} --seed ${scenario.seed} --steps ${places.join() || 'none'}\n`);
}

function cpuSeconds(): string {
  const { user, system } = process.cpuUsage();
  return ((user + system) / 1e6).toFixed(1);
}
