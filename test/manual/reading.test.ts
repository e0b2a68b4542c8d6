import { expect, test } from 'vitest';
import { readPage } from './pages.ts';
import { checkCall, roostCallsIn } from './roost-calls.ts';
import { firstMissing } from './shown-output.ts';

test('a page is read as commands, their comments and their output, and files to save', () => {
  const fence = '```';
  const { blocks } = readPage(
    'page.md',
    `Save this as \`a.hcl\`:\n\n${fence}hcl\njob\n${fence}\n\n1. Run:\n\n   ${fence}console\n` +
      `   $ echo 'a # b' \\\n     c   # exits with 3\n   a # b c\n   ${fence}\n`,
  );
  expect(blocks).toMatchObject([
    { savedAs: 'a.hcl', text: 'job\n', place: 'page.md:3', commands: [] },
    { savedAs: undefined, commands: [{ line: "echo 'a # b' c", comment: 'exits with 3', shown: ['a # b c', ''] }] },
  ]);
});

test.each([
  [['web 3f2a91c0 5s ago', '…', 'Done…'], undefined],
  [['web 3f2a91c0 5s'], 'web 3f2a91c0 5s'],
  [['Done: 2 of 3'], 'Done: 2 of 3'],
  [['Done: 3 of 3', 'Name'], 'Name'],
])('of the shown lines %j, the output lacks %j', (shown, missing) => {
  expect(firstMissing(shown, 'Name\nweb   0badcafe   1m2s ago\nDone: 3 of 3\n')).toBe(missing);
});

test.each([
  ['sudo roost job run --detatch a.hcl', 'has no flag --detatch'],
  ['cat a | roost job promot web', 'There is no command'],
  ['X=$(cat x) roost job revert web > out', 'needs'],
  ['true && roost server --port many', 'takes a number'],
])('a call that is only parsed is still refused: %s', async (line, problem) => {
  await expect(checkCall(roostCallsIn(line)[0])).rejects.toThrow(problem);
});
