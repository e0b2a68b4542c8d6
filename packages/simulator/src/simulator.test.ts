import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bundleSimulator } from './bundle.ts';
import { plantedBugs } from './planted-bugs.ts';
import { jobActions, nodeActions, poolActions } from './scenario/actions.ts';
import { drawScenario } from './scenario/draw.ts';
import { faults } from './scenario/faults.ts';

const slowMs = 300_000;
let folder: string;

beforeAll(async () => {
  folder = await mkdtemp(path.join(tmpdir(), 'roost-simulator-'));
  await bundleSimulator(path.join(folder, 'sound.mjs'));
});
afterAll(() => rm(folder, { recursive: true }));

function simulate(flags: string, bundle = 'sound') {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    const args = [path.join(folder, `${bundle}.mjs`), ...flags.split(' ')];
    execFile(process.execPath, args, { maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

test('a fixed set of seeds keeps every invariant, and is far from idle', { timeout: slowMs }, async () => {
  const { code, stdout } = await simulate('--seeds 150');
  expect(stdout).toContain('150 seeds from 1: 0 failed');
  expect(code).toBe(0);
  for (const kind of Object.keys(faults)) expect(stdout).toContain(`fault: ${kind}\n`);
  for (const outcome of ['promoted', 'reverted automatically', 'deployment failed', 'node down', 'pool halted'])
    expect(stdout).toContain(`outcome: ${outcome}\n`);
});

test('every kind of action is drawn', () => {
  const drawn = Array.from({ length: 500 }, (_, seed) => drawScenario(seed).steps.map(({ kind }) => kind)).flat();
  for (const kind of Object.keys({ ...jobActions, ...nodeActions, ...poolActions }))
    expect(drawn).toContain(`action: ${kind}`);
});

test('a seed gives the same frames, logs and ids every time, and another seed does not', async () => {
  const [first, again, other] = await Promise.all([1, 1, 3].map((seed) => simulate(`--seed ${seed} --verbose`)));
  expect(first.stdout).toContain('{"type":"desired"');
  expect(again.stdout).toBe(first.stdout);
  expect(other.stdout).not.toBe(first.stdout);
});

test.each(plantedBugs)('the planted bug $name is caught, shortened and replayed', { timeout: slowMs }, async (bug) => {
  await bundleSimulator(path.join(folder, `${bug.name}.mjs`), bug);
  const { code, stdout } = await simulate(`--first --from ${bug.firstSeed} --seeds 1000`, bug.name);
  const [, story, flags] = /shortened from .*\n([\s\S]*)Replay: npm run simulate -- (.*)/.exec(stdout) ?? [];
  expect(code).toBe(1);
  // The replay is a new process, so it also shows that a run owes nothing to those before it.
  expect(await simulate(flags, bug.name)).toMatchObject({ code: 1, stdout: story });
  expect((await simulate(flags)).code).toBe(0);
});

test('a planted bug that no longer applies is an error', async () => {
  const outdated = { ...plantedBugs[0], sound: 'a line that has gone' };
  await expect(bundleSimulator(path.join(folder, 'outdated.mjs'), outdated)).rejects.toThrow('no longer applies');
});

test.each([
  ['--seeds many', '--seeds takes a whole number'],
  ['--steps 1', '--steps has no meaning here'],
  ['--seed 1 --steps 99', 'Seed 1 has only the steps 0 to'],
])('%s is refused', async (flags, message) => {
  expect(await simulate(flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
