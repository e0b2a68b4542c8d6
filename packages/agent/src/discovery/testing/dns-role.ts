// What runs inside the private networks of containers.test.ts.
import { systemClock } from '@roost/shared/clock';
import { runHostTool } from '../../network/host-tools.ts';
import { repairIntervalMs } from '../../network/router.ts';
import { instance, openDiscovery } from './small-cluster.ts';
import { startUpstream } from './upstream.ts';

const [role, first, second] = process.argv.slice(2);
process.on('disconnect', () => process.exit());
if (role === 'upstream') {
  await startUpstream({ address: '0.0.0.0', port: 53 }, first);
  process.send('ready');
} else {
  const settings = { isRouting: true, dockerHost: '', dnsUpstreams: [{ address: second, port: 53 }] };
  const tools: string[] = [];
  const run = (tool, args, input) => tools.push(tool) && runHostTool(tool, args, input);
  // The rules are checked only when the test says so.
  let check: () => void;
  let onChecked = () => {};
  const after = (delayMs, callback) => {
    if (delayMs !== repairIntervalMs) return systemClock.after(delayMs, callback);
    check = callback;
    onChecked();
    return () => {};
  };
  const clock = { ...systemClock, after };
  const { discovery } = await openDiscovery([instance('web')], { settings, dataDir: first, clock, run });
  const orders = {
    resolver: () => discovery.resolver(),
    remove: () => discovery.close({ removeRules: true }),
    /** Gives the programs that it started. */
    check: () =>
      new Promise((resolve) => {
        tools.length = 0;
        onChecked = () => resolve(tools);
        check();
      }),
  };
  process.send('ready');
  process.on('message', async (order: string) => process.send((await orders[order]()) ?? null));
}
