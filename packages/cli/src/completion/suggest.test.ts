import { expect, test } from 'vitest';
import { commands } from '../catalog.ts';
import { meaningOfArgument, meaningOfFlag } from './meanings.ts';
import { readCall } from './read-call.ts';
import { suggest } from './suggest.ts';
import { splitLine } from './typed-line.ts';

async function offers(line: string) {
  const { words, current } = splitLine(`roost ${line}`);
  const found = await suggest(words, current);
  return typeof found === 'string' ? found : found.map(({ word }) => word).filter((word) => word.startsWith(current));
}

test.each([
  ['lo', ['logs']],
  ['he', ['help']],
  ['help job ru', ['run']],
  ['help job run ', []],
  ['--v', ['--version']],
  ['job pro', ['promote']],
  ['node pool res', ['resume']],
  ['-n shop rollout un', ['undo']],
  ['server m', ['members']],
  ['operator raft l', ['list-peers']],
  ['run -deta', ['-detach']],
  ['run x.hcl --deta', ['--detach']],
  ['run -detach=f', ['-detach=false']],
  ['run -detach ', 'files'],
  ['run -var ', []],
  ['run -var a=b ', 'files'],
  ['run x.hcl ', []],
  ['validate a.hcl b.hcl ', 'files'],
  ['apply -f ', 'files'],
  ['apply --dry-run=s', ['--dry-run=server']],
  ['server --data-dir=', 'folders'],
  ['agent -allow raw', ['raw_exec']],
  ['token grant web a', ['admin']],
  ['doctor ', ['server', 'agent']],
  ['uninstall ', ['server', 'agent']],
  ['exec 3f2a91c0 ls -', []],
  ['alloc fs 3f2a91c0 ', []],
  ['nonsense ', []],
])('"roost %s" completes to %j', async (line, expected) => {
  expect(await offers(line)).toEqual(expected);
});

test('every command can be reached word by word', async () => {
  for (const words of [...commands.keys()].map((name) => name.split(' '))) {
    for (const [at, word] of words.entries()) expect(await offers(`${words.slice(0, at).join(' ')} `)).toContain(word);
  }
});

test.each([
  ['var get', 'variables'],
  ['volume export', 'volumes'],
  ['volume export data', 'files'],
  ['pool retry canary pi-1', 'nodes'],
  ['exec -job', 'jobs'],
  ['token revoke', 'tokens'],
])('the argument after "%s" is one of the %s', async (line, expected) => {
  expect(meaningOfArgument(await readCall(line.split(' ')))).toBe(expected);
});

test.each(['server', 'install server'])('the -upgrade-version of "%s" is not a job\'s version', async (line) => {
  expect(meaningOfFlag(await readCall(line.split(' ')), 'upgradeVersion')).toEqual([]);
});

test('quoting is undone, and nothing is expanded', () => {
  expect(splitLine(`A=b roost  a\\ b "c\\"\\d" '' $(e) 'f\\ g`)).toMatchObject({
    words: ['a b', 'c"\\d', '', '$(e)'],
    current: 'f\\ g',
    quote: "'",
  });
});
