import { RoostError } from '@roost/shared/errors';
import type { WireVariable } from '@roost/shared/wire/variable';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { variableRoute } from '../../client/variables.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { choice, count, refuseTogether, toggle } from '../../flags.ts';
import { readInput } from '../../read-input.ts';
import { print } from '../../terminal/output.ts';
import type { Spec } from '../../variables/spec.ts';
import { outFlag, printVariable } from '../../views/variable.ts';

export const command = defineCommand({
  summary: 'Store a variable, encrypted',
  details:
    'Each item is key=value, key=@FILE, or key=- for standard input. They replace all of the earlier items. @FILE, or - for standard input, in place of the path or after it, is a specification in HCL or JSON.',
  args: '<path> [items...]',
  flags: {
    force: toggle('replace the variable if it exists'),
    checkIndex: count('index', 'replace it only if this is its modify index'),
    in: choice('format', ['hcl', 'json'], "the specification's format, by default told from the file"),
    out: outFlag,
    ...serverFlags,
  },
  examples: [
    'roost var put secrets/db user=app password=-',
    'roost var put -force secrets/tls key=@server.key',
    'roost var put @spec.nv.hcl',
  ],
  async run(flags, ...words): Promise<number> {
    refuseTogether({ '-force': flags.force, '-check-index': flags.checkIndex });
    const given = isSpec(words[0]) ? undefined : words.shift();
    const reference = isSpec(words[0]) ? words.shift() : undefined;
    const spec = await loadSpec(reference, flags.in);
    const Items = { ...spec.items, ...(await readItems(words, reference === '-')) };
    const path = given ?? spec.path;
    if (!path) {
      throw new RoostError('invalid', 'The variable has no path.', { hint: 'Give it first, or in the specification.' });
    }
    const api = await connect({ ...flags, namespace: flags.namespace ?? spec.namespace });
    const checkIndex = flags.checkIndex ?? spec.modifyIndex;
    const route = variableRoute(path, flags.force ? undefined : (checkIndex ?? 0));
    const stored = await api.put<WireVariable>(route, { Items }).catch((error) => {
      if (!(error instanceof RoostError) || error.code !== 'conflict' || checkIndex !== undefined) throw error;
      throw new RoostError('conflict', `The variable ${JSON.stringify(path)} already exists.`, {
        hint: 'To replace all of its items, add -force.',
        cause: error,
      });
    });
    if (flags.out) printVariable(stored, flags.out);
    else print([`Stored variable ${JSON.stringify(stored.Path)}, with modify index ${stored.ModifyIndex}.`]);
    return exitCodes.ok;
  },
});

function isSpec(word = ''): boolean {
  return word === '-' || word.startsWith('@');
}

async function loadSpec(reference: string | undefined, format: 'hcl' | 'json' | undefined): Promise<Spec> {
  if (reference === undefined) return { items: {} };
  const input = await readInput(reference.replace(/^@/, ''));
  const { readSpec } = await import('../../variables/spec.ts');
  const isJson = /\.json$/i.test(input.file) || input.text.trimStart().startsWith('{');
  return readSpec(input, format ?? (isJson ? 'json' : 'hcl'));
}

/** No error quotes a word, since it may be a secret. */
async function readItems(words: readonly string[], isStdinTaken: boolean): Promise<Record<string, string>> {
  const items = new Map<string, string>();
  let hasReadStdin = isStdinTaken;
  for (const [at, word] of words.entries()) {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (key === undefined || value === undefined) throw badItem(at, 'should be key=value');
    if (items.has(key)) throw badItem(at, 'has the same key as an earlier one');
    if (value === '-' && hasReadStdin) throw badItem(at, 'cannot read standard input a second time');
    hasReadStdin ||= value === '-';
    items.set(key, await readValue(value, at));
  }
  return Object.fromEntries(items);
}

async function readValue(value: string, at: number): Promise<string> {
  if (value === '-') return (await readInput('-')).text;
  if (!value.startsWith('@')) return value.replace(/^\\@/, '@');
  const input = await readInput(value.slice(1)).catch((cause) => {
    const hint = 'It must be a text file. For a value that starts with "@", write "\\@".';
    throw new RoostError('invalid', `Item ${at + 1} names a file that cannot be read.`, { hint, cause });
  });
  return input.text;
}

function badItem(at: number, clause: string): RoostError {
  return new RoostError('invalid', `Item ${at + 1} ${clause}.`);
}
