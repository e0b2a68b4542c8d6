import { fileURLToPath } from 'node:url';
import { styleText } from 'node:util';
import { messageOf } from '@roost/shared/errors';
import { Playground } from './demo/playground.ts';

const nodeNames = ['pi-1', 'pi-2', 'pi-3'];
const waitsForOperator = 3;

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const playground = await Playground.create(process.env.ROOST_BUNDLE ?? 'dist/roost.js');
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => playground.interrupt());
try {
  await showCanaryRollout();
} catch (error) {
  console.error(`\nThe demo stopped: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await playground.close('greeter');
}

async function showCanaryRollout(): Promise<void> {
  say('Starting a server and three agents on this machine.');
  const hasDocker = await playground.start(nodeNames);
  const file = hasDocker ? 'examples/greeter.nomad.hcl' : 'examples/greeter-process.nomad.hcl';
  await show(['node', 'status']);

  say(
    `A system job runs once on every node${hasDocker ? ', in Docker' : '. No Docker engine answers, so it is a plain process'}.`,
  );
  await show(['job', 'run', file]);

  say('A new release goes to one canary, and waits there.');
  await show(['job', 'run', '-var', 'release=1.37', file], waitsForOperator);
  await show(['job', 'status', 'greeter']);

  say('Once it is promoted, the other nodes follow one at a time.');
  await show(['deployment', 'promote', 'greeter']);
  await show(['alloc', 'logs', '-job', 'greeter']);
  say('Every node runs 1.37. Cleaning up.');
}

function say(text: string): void {
  console.log(`\n${styleText('bold', `# ${text}`)}`);
}

function show(args: readonly string[], expectedCode = 0): Promise<void> {
  console.log(`\n${styleText('cyan', `$ roost ${args.join(' ')}`)}`);
  return playground.show(args, expectedCode);
}
