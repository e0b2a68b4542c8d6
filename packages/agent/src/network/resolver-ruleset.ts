import { isIPv4 } from 'node:net';
import type { SocketAddress } from '@roost/shared/socket-address';
import type { RunTool } from './host-tools.ts';
import { KernelTable } from './kernel-table.ts';
import { chain, resolverAddresses } from './ruleset.ts';

/** Its local routes make the addresses this host's, so that the agent can bind one, though no interface shows them. */
export function resolverTable(nodeId: string, run: RunTool): KernelTable {
  const destinations = resolverAddresses.map((address) => `local ${address}`);
  return new KernelTable('roost_dns', destinations, nodeId, run);
}

/**
 * Sends port 53 of both addresses to the agent's port, ahead of Docker's rules for a published port 53 (priority -100).
 *
 * Containers are not given the fallback server itself: musl asks all of its servers at once and believes the first
 * answer, which could be that server's "no such name" for a service. Instead, when the kernel refuses a question
 * because no agent listens, it notes that in `down`, and for a while sends new questions to the fallback. The client
 * that was refused asks the second address, which makes its question a new one.
 */
export function resolverRuleset(table: string, port: number, fallback: SocketAddress): string {
  const [listener] = resolverAddresses;
  const addresses = `{ ${resolverAddresses.join(', ')} }`;
  const questions = `ip daddr ${addresses} meta l4proto { tcp, udp } th dport 53`;
  const toFallback = isIPv4(fallback.address)
    ? [`${questions} ip daddr @down dnat to ${fallback.address}:${fallback.port}`]
    : [];
  const toAgent = `${questions} dnat to ${listener}:${port}`;
  const noteDown = resolverAddresses.map((address) => `update @down { ${address} }`).join(' ');
  // Only a reset that refuses a connection has the sequence number 0.
  const refusals = [
    `ip saddr ${listener} icmp type destination-unreachable icmp code port-unreachable ct direction reply`,
    `ip saddr ${listener} tcp sport ${port} tcp flags & rst == rst tcp sequence 0`,
  ];
  return [
    `add table ip ${table}`,
    `flush table ip ${table}`,
    `table ip ${table} {`,
    '  set down { type ipv4_addr; flags dynamic, timeout; timeout 10s; size 2; }',
    ...chain(
      'note_down',
      'filter hook output priority -150',
      refusals.map((refusal) => `${refusal} ${noteDown}`),
    ),
    ...chain('resolve_prerouting', 'nat hook prerouting priority -111', [
      ...toFallback.map((rule) => `meta iifkind "bridge" ${rule}`),
      toAgent,
    ]),
    ...chain('resolve_output', 'nat hook output priority -111', [...toFallback, toAgent]),
    ...chain('hide_source', 'nat hook postrouting priority 90', [
      `oifname != "lo" ct original ip daddr ${addresses} masquerade`,
    ]),
    '}\n',
  ].join('\n');
}
