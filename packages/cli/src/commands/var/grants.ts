import type { WireGrants } from '@roost/shared/wire/token';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';
import { namespaceWords } from '../../views/tokens.ts';

export const command = defineCommand({
  summary: 'List the variables and roles that jobs were granted',
  args: '[job]',
  flags: readFlags,
  examples: ['roost var grants', 'roost var grants web'],
  async run(flags, job?: string): Promise<number> {
    const all = await (await connect(flags)).get<WireGrants[]>('/grants');
    const grants = all.filter(({ JobID }) => JobID === (job ?? JobID));
    const rows = grants.flatMap(({ Namespace, JobID, Variables, Role, Namespaces }) => [
      ...(Role ? [[Namespace, JobID, `the role ${Role}`, namespaceWords(Namespaces)]] : []),
      ...Variables.map((each) => [Namespace, JobID, `${each.Write ? 'write' : 'read'} ${each.Path}`, each.Namespace]),
    ]);
    return show(flags, grants, () =>
      rows.length > 0 ? table(['Namespace', 'Job', 'Grant', 'In'], rows) : ['No grants.'],
    );
  },
});
