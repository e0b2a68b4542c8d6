import type { WireServiceList } from '@roost/shared/wire/service';
import { someOf } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List services, and how many of their instances are healthy',
  flags: readFlags,
  examples: ['roost service list', "roost service list -namespace '*'"],
  async run(flags): Promise<number> {
    const lists = await (await connect(flags)).get<WireServiceList[]>({ path: '/services', query: { all: true } });
    const rows = lists.flatMap(({ Namespace, Services }) =>
      Services.map((each) => [
        each.ServiceName,
        Namespace,
        `${each.HealthyInstances}/${each.Instances}`,
        someOf(each.Tags, 3),
      ]),
    );
    return show(flags, lists, () =>
      rows.length > 0 ? table(['Name', 'Namespace', 'Healthy', 'Tags'], rows) : ['No services are running.'],
    );
  },
});
