import { Discovery } from '@roost/agent/discovery/discovery';
import { OpenLookups } from '@roost/agent/lookups/open-lookups';
import type { RunTool } from '@roost/agent/network/host-tools';
import { Router } from '@roost/agent/network/router';
import { systemClock as clock } from '@roost/shared/clock';
import type { Route } from '@roost/shared/frontend';
import { createLogger } from '@roost/shared/log';

/** Opens the agent's router and DNS on a folder, with a stand-in for the firewall. Gives all that they asked of it. */
export async function runNetworkParts(dataDir: string, routes?: readonly Route[]): Promise<string[]> {
  const asked: string[] = [];
  const run: RunTool = async (tool, args, input = '') => {
    asked.push([tool, ...args, input].join(' '));
    if (tool === 'ip') throw new Error('There is no network to change.');
    return '';
  };
  const common = {
    nodeId: '00000000-0000-4000-8000-000000000001',
    dataDir,
    run,
    clock,
    log: createLogger('fixture', 'silent'),
  };
  const docker = { publishers: async () => [], networkNamespaceOf: async () => undefined };
  const router = await Router.open({ ...common, isEnabled: true, docker, onAttributesChange: () => {} });
  await (routes ? router.apply(routes) : router.refresh());
  await router.close();
  const lookups = await OpenLookups.open(dataDir, clock, common.log);
  const discovery = await Discovery.open({
    ...common,
    settings: { isRouting: true, dockerHost: '' },
    address: '127.0.0.1',
    lookups,
  });
  if (routes) await discovery.resolver();
  await discovery.close();
  await lookups.close();
  return asked;
}
