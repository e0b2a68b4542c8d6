import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { readSnapshotFile } from '../../snapshot-file.ts';
import { fields, section, table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Verify a snapshot and show what it holds, without a server',
  args: '<file>',
  flags: { json: readFlags.json, noColor: readFlags.noColor },
  examples: ['roost operator snapshot inspect backup.snap'],
  async run(flags, file): Promise<number> {
    const { bytes, snapshot } = await readSnapshotFile(file);
    const counts = new Map<string, number>();
    for (const { table } of snapshot.entries) counts.set(table, (counts.get(table) ?? 0) + 1);
    const facts = {
      Cluster: snapshot.clusterId,
      Saved: new Date(snapshot.savedAtMs).toISOString(),
      Index: snapshot.index,
      Generation: snapshot.generation,
      Version: snapshot.roostVersion,
      Size: bytes.length,
    };
    return show(flags, { ...facts, Records: Object.fromEntries(counts) }, () => [
      ...fields({ ...facts, Size: `${facts.Size} bytes` }),
      ...section('Records', table(['Type', 'Count'], [...counts])),
    ]);
  },
});
