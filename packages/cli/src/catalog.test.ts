import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { commands, groupSummaries, shortcuts } from './catalog.ts';
import { loadTopics, wordsAfter } from './help/topics.ts';
import { runProgram } from './program.ts';

/** The words that a shell would hand to the program, which need not come first in a pipeline. */
function wordsOf(example: string) {
  const [, call] = /(?:^|^sudo |\| )roost (.*?)(?: [|<>#].*)?$/.exec(example) ?? expect.unreachable(example);
  return execFileSync('sh', ['-c', `printf '%s\\0' ${call}`], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);
}

test('every command has examples, and each is a call that its parser accepts', async () => {
  const specs = await Promise.all([...commands].map(async ([name, load]) => [name, (await load()).command] as const));
  const called: string[] = [];
  for (const [name, spec] of specs) vi.spyOn(spec, 'run').mockImplementation(async () => called.push(name) && 0);
  for (const [name, { examples }] of specs) {
    expect.soft(examples, name).not.toEqual([]);
    for (const example of examples) {
      await runProgram(wordsOf(example));
      expect.soft(called.splice(0), example).toEqual([name]);
    }
  }
});

test('every shortcut leads to a command or a group', () => {
  expect([...shortcuts.values()].filter((name) => !commands.has(name) && !groupSummaries.has(name))).toEqual([]);
});

test('the overview describes each first word once', async () => {
  const rows = (await loadTopics()).flatMap(({ words }) => Object.entries(words));
  expect(rows.map(([word]) => word).sort()).toEqual(wordsAfter('').sort());
  expect(rows.filter(([, summary]) => summary === '')).toEqual([]);
});
