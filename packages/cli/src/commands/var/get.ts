import { ownValue } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { WireVariable } from '@roost/shared/wire/variable';
import { someOf } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { variableRoute } from '../../client/variables.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { refuseTogether, text } from '../../flags.ts';
import { print } from '../../terminal/output.ts';
import { outFlag, printVariable } from '../../views/variable.ts';

export const command = defineCommand({
  summary: 'Show a variable, with its values',
  args: '<path>',
  flags: { item: text('key', "print only this item's value, byte for byte when piped"), out: outFlag, ...readFlags },
  examples: ['roost var get secrets/db', 'roost var get -item password secrets/db'],
  async run(flags, path): Promise<number> {
    refuseTogether({ '-item': flags.item, '-json': flags.json });
    refuseTogether({ '-out': flags.out, '-json': flags.json });
    const variable = await (await connect(flags)).get<WireVariable>(variableRoute(path));
    if (flags.item === undefined) {
      printVariable(variable, flags.json ? 'json' : (flags.out ?? 'table'));
      return exitCodes.ok;
    }
    const value = requireItem(variable, flags.item);
    if (process.stdout.isTTY) print(value.split('\n'));
    else process.stdout.write(value);
    return exitCodes.ok;
  },
});

function requireItem({ Path, Items }: WireVariable, key: string): string {
  const value = ownValue(Items, key);
  if (value !== undefined) return value;
  const keys = Object.keys(Items);
  throw new RoostError('not-found', `The variable "${Path}" has no item ${JSON.stringify(key)}.`, {
    hint: didYouMean(key, keys) ?? `It has: ${someOf(keys, 10) || 'none'}.`,
  });
}
