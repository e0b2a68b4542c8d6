import { parseArgs } from 'node:util';
import { messageOf } from '@roost/shared/errors';

export interface Options {
  readonly from: number;
  readonly seeds: number;
  readonly seed: number | undefined;
  readonly steps: readonly number[] | undefined;
  readonly isVerbose: boolean;
  readonly stopsAtFirst: boolean;
  readonly triesPlanted: boolean;
  readonly plant: string | undefined;
}

const usage = `Usage: npm run simulate -- [--from N] [--seeds N] [--first] [--plant BUG]
       npm run simulate -- --seed N [--steps 0,2,5] [--verbose] [--plant BUG]
       npm run simulate -- --planted`;

/** Ends the process if the arguments make no sense. */
export function readOptions(args: readonly string[]): Options {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
  const options = {
    from: text,
    seeds: text,
    seed: text,
    steps: text,
    plant: text,
    verbose: flag,
    first: flag,
    planted: flag,
  };
  try {
    const { values } = parseArgs({ args: [...args], options });
    const { from = '1', seeds = '1000', seed, steps } = values;
    const allowed = values.planted
      ? ['planted']
      : seed === undefined
        ? ['from', 'seeds', 'first', 'plant']
        : ['seed', 'steps', 'verbose', 'plant'];
    const misfit = Object.keys(values).find((name) => !allowed.includes(name));
    if (misfit) throw new Error(`--${misfit} has no meaning here.`);
    return {
      from: numberIn('from', from),
      seeds: numberIn('seeds', seeds, 1),
      seed: seed === undefined ? undefined : numberIn('seed', seed),
      steps: steps === 'none' ? [] : steps?.split(',').map((place) => numberIn('steps', place)),
      isVerbose: values.verbose ?? false,
      stopsAtFirst: values.first ?? false,
      triesPlanted: values.planted ?? false,
      plant: values.plant,
    };
  } catch (error) {
    return refuse(messageOf(error));
  }
}

export function refuse(problem: string): never {
  console.error(`${problem}\n${usage}`);
  process.exit(2);
}

function numberIn(name: string, written: string, least = 0): number {
  if (/^\d{1,9}$/.test(written) && Number(written) >= least) return Number(written);
  throw new Error(`--${name} takes a whole number from ${least} to 999999999, not ${JSON.stringify(written)}.`);
}
