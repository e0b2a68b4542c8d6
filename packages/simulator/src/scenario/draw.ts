import { Random } from '../random.ts';
import { jobActions, nodeActions, poolActions, runJob, updatePool } from './actions.ts';
import { faults } from './faults.ts';
import { drawShape } from './jobs.ts';
import type { Cast, Deed, Repertoire, Step } from './step.ts';

export interface Scenario {
  readonly seed: number;
  readonly nodes: readonly string[];
  /** Of each node. Every task takes 64. */
  readonly memoryMiB: number;
  readonly steps: readonly Step[];
  /** Once all is well, the server and every agent are restarted. */
  readonly endsWithRestarts: boolean;
}

const pausesMs = [0, 10, 60, 400, 1500, 3000, 6000, 12_000, 25_000];

/** Most are small and short, since bugs seldom need more. One in fifty is long. */
export function drawScenario(seed: number): Scenario {
  const random = new Random(seed, 'scenario');
  const isLong = random.chance(2);
  const nodeCount = isLong ? random.between(3, 5) : random.pick([1, 2, 2, 2, 3, 3]);
  const nodes = Array.from({ length: nodeCount }, (_, at) => `pi-${at + 1}`);
  const jobCount = isLong ? 3 : random.pick([1, 1, 1, 1, 2]);
  const jobs = Array.from({ length: jobCount }, (_, at) => drawShape(random, at + 1, isLong ? 5 : 3));
  let number = 0;
  const cast: Cast = { random, jobs, nodes: [...nodes], nextNumber: () => ++number };
  const stepOf = (kind: string, deed: Deed, pauseMs = random.pick(pausesMs)): Step => ({ ...deed, kind, pauseMs });

  const steps = jobs.map((shape) =>
    stepOf('action: run a job', runJob(cast, shape, 92), random.pick([400, 9000, 9000])),
  );
  const hasPool = random.chance(25);
  if (hasPool) steps.push(stepOf('action: update the pool', updatePool(cast)));
  // Each scenario leaves some kinds out, so that the others meet more often.
  const bag = [
    ...ticketsOf('action', jobActions, () => true),
    ...ticketsOf('action', nodeActions, () => random.chance(60)),
    ...ticketsOf('action', poolActions, () => hasPool),
    ...ticketsOf('fault', faults, () => random.chance(50)),
  ];
  for (let left = isLong ? random.between(15, 40) : random.between(2, 8); left > 0; left--) {
    const [kind, draw] = random.pick(bag);
    steps.push(stepOf(kind, draw(cast)));
  }
  return { seed, nodes, memoryMiB: random.pick([128, 192, 4096, 4096]), steps, endsWithRestarts: random.chance(20) };
}

type Ticket = readonly [kind: string, draw: (cast: Cast) => Deed];

function ticketsOf(family: string, repertoire: Repertoire, isIncluded: () => boolean): Ticket[] {
  return Object.entries(repertoire)
    .filter(isIncluded)
    .flatMap(([kind, [weight, draw]]) =>
      Array<Ticket>(family === 'fault' ? 2 * weight : weight).fill([`${family}: ${kind}`, draw]),
    );
}
