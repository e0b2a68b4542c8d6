import { isIPv6 } from 'node:net';
import { roostVersion } from '@roost/shared/version';
import type { WireAgentHealth, WireAgentSelf } from '@roost/shared/wire/agent';
import { region } from '../query.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';

export const statusRoutes: readonly Route[] = [
  {
    method: 'GET',
    path: '/v1/status/leader',
    access: 'public',
    summary: "The leading server's address",
    handle: async (call) => json(addressOf(call)),
  },
  {
    method: 'GET',
    path: '/v1/status/peers',
    access: 'public',
    summary: "Every server's address",
    handle: async (call) => json([addressOf(call)]),
  },
  {
    method: 'GET',
    path: '/v1/regions',
    access: 'public',
    summary: 'The one region',
    handle: async () => json([region]),
  },
  { method: 'GET', path: '/v1/agent/health', access: 'public', summary: 'Whether it can take changes', handle: health },
  { method: 'GET', path: '/v1/agent/self', access: 'read', summary: 'Describe this server', handle: describeSelf },
];

function addressOf({ self }: Call): string {
  return `${isIPv6(self.address) ? `[${self.address}]` : self.address}:${self.port}`;
}

async function health({ cluster }: Call): Promise<Reply> {
  // An empty transaction is refused for the same reasons as a real one.
  await cluster.preview(() => undefined);
  return json({ server: { ok: true, message: 'ok' } } satisfies WireAgentHealth);
}

async function describeSelf(call: Call): Promise<Reply> {
  const { self, access } = call;
  const tags = { role: 'nomad', region, dc: self.datacenter, build: roostVersion, zone: self.zone ?? '' };
  return json({
    config: {
      NodeName: self.name,
      Region: region,
      Datacenter: self.datacenter,
      DevMode: access.isDev,
      Version: { Version: roostVersion },
      Server: { Enabled: true },
      UI: { Enabled: false, ShowCLIHints: false },
      ACL: { Enabled: !access.isDev },
    },
    member: { Name: `${self.name}.${region}`, Addr: self.address, Port: self.port, Status: 'alive', Tags: tags },
    stats: { nomad: { server: 'true', leader: 'true', leader_addr: addressOf(call) } },
  } satisfies WireAgentSelf);
}
