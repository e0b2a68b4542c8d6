import type { WireVariableStub } from '@roost/shared/wire/variable';
import { ago } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { namespaceOf, readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { choice, refuseTogether } from '../../flags.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List variables, without their values',
  args: '[prefix]',
  flags: { out: choice('format', ['table', 'json', 'terse'], 'how to print them'), ...readFlags },
  examples: ['roost var list', 'roost var list secrets/'],
  async run(flags, prefix?: string): Promise<number> {
    refuseTogether({ '-out': flags.out, '-json': flags.json });
    const variables = await (await connect(flags)).get<WireVariableStub[]>({ path: '/vars', query: { prefix } });
    const rows = variables.map((each) => [each.Namespace, each.Path, each.ItemCount, ago(each.ModifyTime / 1e6)]);
    if (flags.out === 'terse') {
      const isWide = namespaceOf(flags, process.env) === '*';
      return show({}, variables, () =>
        table(
          [],
          variables.map(({ Namespace, Path }) => (isWide ? [Namespace, Path] : [Path])),
        ),
      );
    }
    return show({ json: flags.json || flags.out === 'json' }, variables, () =>
      rows.length > 0 ? table(['Namespace', 'Path', 'Items', 'Modified'], rows) : ['No variables.'],
    );
  },
});
