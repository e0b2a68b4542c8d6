import { hasEtcd } from '@roost/control/etcd/testing/has-etcd';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { findProgram } from '../support/programs.ts';
import { pages } from './pages.ts';
import { Reader } from './reader.ts';
import { checkCall, roostCallsIn } from './roost-calls.ts';
import { stages } from './stages.ts';

const withCommands = pages.filter(({ blocks }) => blocks.some(({ commands }) => commands.length > 0));

test('every page with commands has a stage, and no other has', () => {
  expect(withCommands.map(({ name }) => name).sort()).toEqual(Object.keys(stages).sort());
});

for (const { name, blocks } of withCommands) {
  test(`the commands of ${name} do what it says`, { timeout: 180_000 }, async ({ skip }) => {
    const { nodes, needsEtcd, programs = [], prepare, excused = {} } = stages[name];
    if (needsEtcd && !(await hasEtcd())) skip();
    if (!programs.every((program) => findProgram(program))) skip();
    const reader = await Reader.sitDown();
    for (const program of programs) reader.install(program);

    (process.env.TRANSCRIPT ? onTestFinished : onTestFailed)(() => console.error(reader.transcript));
    if (nodes) await reader.given('roost server');
    const line = 'roost agent --server https://192.168.1.10:4646 --token roost1.… --allow raw_exec';
    await Promise.all((nodes ?? []).map((node) => reader.follow({ line, comment: `on ${node}`, shown: [] })));
    await prepare?.(reader);

    const unusedExcuses = new Set(Object.keys(excused));
    for (const { savedAs, text, commands } of blocks) {
      if (savedAs) reader.save(savedAs, text);
      for (const command of commands) {
        const excuse = Object.keys(excused).find((start) => command.line.startsWith(start));
        unusedExcuses.delete(excuse);
        await Promise.all(roostCallsIn(command.line).map(checkCall));
        if (excuse === undefined) await reader.follow(command);
      }
    }
    expect([...unusedExcuses]).toEqual([]);
  });
}
