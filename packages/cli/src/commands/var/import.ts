import type { WireImportResponse } from '@roost/shared/wire/variable';
import { counted } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { readInput } from '../../read-input.ts';
import { table } from '../../terminal/layout.ts';
import { inform, print } from '../../terminal/output.ts';
import { readConsulExport } from '../../variables/consul-export.ts';

export const command = defineCommand({
  summary: 'Fill kv/ from the output of "consul kv export"',
  details: 'It stores every key or none. Folders and binary values are named and left out.',
  args: '<file>',
  flags: {
    dryRun: toggle('say what would be stored, and store nothing'),
    force: toggle('replace variables that have another value'),
    ...serverFlags,
  },
  examples: ['roost var import -dry-run kv.json', 'roost var import -'],
  async run(flags, file): Promise<number> {
    const { keys, omissions } = readConsulExport(await readInput(file));
    const order = { Keys: keys, Force: flags.force, DryRun: flags.dryRun };
    const { Results } = await (await connect(flags)).put<WireImportResponse>('/vars/import', order);
    const rows = Results.map(({ Key, Path, Outcome }) => [Key, Path, Outcome]);
    if (rows.length > 0) print(table(['Key', 'Variable', 'Outcome'], rows));
    inform(omissions);
    print([`${flags.dryRun ? 'Would import' : 'Imported'} ${counted(rows.length, 'key')}.`]);
    return exitCodes.ok;
  },
});
