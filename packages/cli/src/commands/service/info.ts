import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { WireServiceInstance, WireServiceList } from '@roost/shared/wire/service';
import { hostAndPort, shortId } from '@roost/shared/words';
import { type Api, connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { status, tableOfUsedColumns } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

const query = { all: true };

export const command = defineCommand({
  summary: "List a service's instances, healthy or not",
  args: '<name>',
  flags: readFlags,
  examples: ['roost service info grafana'],
  async run(flags, name): Promise<number> {
    const api = await connect(flags);
    const instances = await api.get<WireServiceInstance[]>({ path: `/service/${encodeURIComponent(name)}`, query });
    if (instances.length === 0) throw await noSuchService(api, name);
    const rows = instances.map((each) => [
      flags.verbose ? each.ID : '',
      each.JobID,
      shortId(each.AllocID, flags.verbose),
      each.NodeName,
      addressOf(each),
      status(each.Healthy ? 'healthy' : 'unhealthy'),
      each.Tags.join(', '),
    ]);
    const header = ['ID', 'Job', 'Allocation', 'Node', 'Address', 'Health', 'Tags'];
    return show(flags, instances, () => tableOfUsedColumns(header, rows));
  },
});

function addressOf({ Address, Port }: WireServiceInstance): string {
  return Port === 0 ? Address : hostAndPort(Address, Port);
}

async function noSuchService(api: Api, name: string): Promise<RoostError> {
  const lists = await api.get<WireServiceList[]>({ path: '/services', query });
  const names = lists.flatMap(({ Services }) => Services.map(({ ServiceName }) => ServiceName));
  return new RoostError('not-found', `No instance of the service ${JSON.stringify(name)} is running.`, {
    hint: didYouMean(name, names) ?? 'List those that are: roost service list',
  });
}
