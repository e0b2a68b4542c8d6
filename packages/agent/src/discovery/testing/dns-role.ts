// What runs inside the private networks of containers.test.ts.
import { instance, openDiscovery } from './small-cluster.ts';
import { startUpstream } from './upstream.ts';

const [role, first, second] = process.argv.slice(2);
process.on('disconnect', () => process.exit());
if (role === 'upstream') {
  await startUpstream({ address: '0.0.0.0', port: 53 }, first);
  process.send('ready');
} else {
  const settings = { isRouting: true, dockerHost: '', dnsUpstreams: [{ address: second, port: 53 }] };
  const { discovery } = await openDiscovery([instance('web')], { settings, dataDir: first });
  process.send('ready');
  process.on('message', async (order) => {
    process.send(
      (await (order === 'resolver' ? discovery.resolver() : discovery.close({ removeRules: true }))) ?? null,
    );
  });
}
