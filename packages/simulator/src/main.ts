// The entry point of the bundle that `bundleSimulator` makes. Unbundled, it would reach for real sockets and files.
import { runCampaign, show } from './campaign.ts';
import { replaceGlobals } from './edges/globals.ts';
import { readOptions, refuse } from './options.ts';
import { drawScenario } from './scenario/draw.ts';
import { keeping } from './shrink.ts';

const options = readOptions(process.argv.slice(2));
const { seed, steps, plant } = options;
replaceGlobals();
// Every abort and every refusal makes an error, and their stacks are dear.
Error.stackTraceLimit = 0;

if (seed === undefined) {
  const command = `npm run simulate --${plant ? ` --plant ${plant}` : ''}`;
  process.exitCode = (await runCampaign({ ...options, command })) ? 0 : 1;
} else {
  const scenario = drawScenario(seed);
  const { length } = scenario.steps;
  if (steps?.some((place) => place >= length)) refuse(`Seed ${seed} has only the steps 0 to ${length - 1}.`);
  const hasPassed = await show(steps ? keeping(scenario, steps) : scenario, options.isVerbose ? 'everything' : 'story');
  process.exitCode = hasPassed ? 0 : 1;
}
