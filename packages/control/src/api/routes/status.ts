import { roostVersion } from '@roost/shared/version';
import type { WireAgentHealth, WireAgentSelf, WireMembers } from '@roost/shared/wire/agent';
import { region } from '../query.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { addressOf, wireMember } from '../wire/server.ts';

export const statusRoutes: readonly Route[] = [
  {
    method: 'GET',
    path: '/v1/status/leader',
    access: 'public',
    summary: "The leading server's address",
    handle: async (call) => json(leaderAddress(call)),
  },
  {
    method: 'GET',
    path: '/v1/status/peers',
    access: 'public',
    summary: "Every voter's address",
    handle: async ({ servers }) =>
      json(servers.list().flatMap((server) => (server.isVoter ? [addressOf(server)] : []))),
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
  { method: 'GET', path: '/v1/agent/members', access: 'read', summary: 'List the servers', handle: listMembers },
];

/** Empty while nobody leads. */
function leaderAddress({ servers }: Call): string {
  const leader = servers.list().find(({ isLeader }) => isLeader);
  return leader ? addressOf(leader) : '';
}

async function listMembers({ self, servers }: Call): Promise<Reply> {
  const Members = servers.list().map(wireMember);
  Members.sort((a, b) => a.Name.localeCompare(b.Name, 'en'));
  return json({
    ServerName: self.name,
    ServerRegion: region,
    ServerDC: self.datacenter,
    Members,
  } satisfies WireMembers);
}

async function health({ cluster }: Call): Promise<Reply> {
  // An empty transaction is refused for the same reasons as a real one.
  await cluster.preview(() => undefined);
  return json({ server: { ok: true, message: 'ok' } } satisfies WireAgentHealth);
}

async function describeSelf(call: Call): Promise<Reply> {
  const { self, access, servers } = call;
  // A server that is still joining is not on the list.
  const listed = servers.list().find(({ name }) => name === self.name);
  const tags = { role: 'nomad', region, dc: self.datacenter, build: roostVersion, zone: self.zone ?? '' };
  return json({
    config: {
      NodeName: self.name,
      Region: region,
      Datacenter: self.datacenter,
      DevMode: access.isDev,
      Version: { Version: roostVersion },
      Server: { Enabled: true },
      UI: { Enabled: true, ShowCLIHints: false },
      ACL: { Enabled: !access.isDev },
    },
    member: {
      Name: `${self.name}.${region}`,
      Addr: self.address,
      Port: self.port,
      Status: 'alive',
      Tags: tags,
      Role: listed ? wireMember(listed).Role : 'standby',
    },
    stats: { nomad: { server: 'true', leader: String(listed?.isLeader ?? false), leader_addr: leaderAddress(call) } },
  } satisfies WireAgentSelf);
}
