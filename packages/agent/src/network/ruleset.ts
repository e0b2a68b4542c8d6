import { createHash } from 'node:crypto';
import type { Route } from '@roost/shared/frontend';

export const frontendRange = '10.213.0.0/16';
/** The name servers that containers are given. No frontend's address ends in 0 or 255. */
export const resolverAddresses = ['10.213.53.0', '10.213.53.255'] as const;

/**
 * A port that a container on this host publishes. The kernel rewrites a destination only once, so a connection that
 * we sent to the published port would miss Docker's own rule for it. It goes straight to the container instead.
 */
export interface Shortcut {
  readonly protocol: string;
  readonly published: Endpoint;
  readonly inside: Endpoint;
  /** The host's interface on the container's network. */
  readonly bridge: string;
}

/** A bit of the connection's mark, set on those that came to a node port. */
export const nodePortMark = '0x40';

type Endpoint = Route['endpoints'][number];

/** An nft script that replaces the table's rules, which nft does in one step or not at all. */
export function rulesetOf(table: string, routes: readonly Route[], shortcuts: readonly Shortcut[]): string {
  const fromHost = withShortcuts(routes, shortcuts);
  // Docker keeps its networks apart, so a container takes only the shortcuts on its own bridge.
  const fromBridges = [...new Set(shortcuts.map(({ bridge }) => bridge))].sort().flatMap((bridge) => {
    const near = shortcuts.filter((shortcut) => shortcut.bridge === bridge);
    const changed = withShortcuts(routes, near).filter((route, index) => route !== routes[index]);
    return changed.flatMap(translations).map((rule) => `iifname "${bridge}" ${rule}`);
  });
  // Docker lets other machines through to a published port's container, whichever bridge that is on.
  const bridges = [...new Set(['docker0', 'br-*', ...shortcuts.map(({ bridge }) => bridge)])].sort();
  const isOutside = bridges.map((bridge) => `iifname != "${bridge}"`).join(' ');
  const fromOutside = fromHost.filter((route, index) => route !== routes[index]).flatMap(nodePortTranslations);
  const arriving = [
    ...fromBridges,
    ...fromOutside.map((rule) => `${isOutside} ${rule}`),
    ...routes.flatMap(translations),
  ];
  const zones = fromHost.filter(({ protocol }) => protocol === 'udp').flatMap(zoneAssignments);
  // Whatever is still bound for a frontend after the translation has no endpoint.
  const refusals = [
    `ip daddr { ${resolverAddresses.join(', ')} } accept`,
    `ip daddr ${frontendRange} ip protocol tcp reject with tcp reset`,
    `ip daddr ${frontendRange} reject`,
  ];
  // Answers must come back through this host to be translated, even from a container on the client's own bridge.
  const masquerade = `oifname != "lo" ct original ip daddr ${frontendRange} masquerade fully-random`;
  const marked = `oifname != "lo" ct status dnat ct mark and ${nodePortMark} != 0 masquerade fully-random`;
  return [
    `add table ip ${table}`,
    `flush table ip ${table}`,
    `table ip ${table} {`,
    ...chain('zone_prerouting', 'filter hook prerouting priority -300', zones),
    ...chain('zone_output', 'filter hook output priority -300', zones),
    ...chain('balance_prerouting', 'nat hook prerouting priority -110', arriving),
    ...chain('balance_output', 'nat hook output priority -110', fromHost.flatMap(translations)),
    ...chain('refuse_forward', 'filter hook forward priority -10', refusals),
    ...chain('refuse_output', 'filter hook output priority -10', refusals),
    ...chain(
      'hide_source',
      'nat hook postrouting priority 90',
      hasNodePorts(routes) ? [masquerade, marked] : [masquerade],
    ),
    '}\n',
  ].join('\n');
}

export function hasNodePorts(routes: readonly Route[]): boolean {
  return routes.some(({ nodePorts }) => nodePorts?.length);
}

/** Adding the table first makes this succeed when there is none. */
export function removalOf(table: string): string {
  return `add table ip ${table}\ndelete table ip ${table}\n`;
}

export function chain(name: string, type: string, rules: readonly string[]): string[] {
  return [`  chain ${name} {`, `    type ${type};`, ...rules.map((rule) => `    ${rule}`), '  }'];
}

/** A route that no shortcut applies to is returned as it is. */
function withShortcuts(routes: readonly Route[], shortcuts: readonly Shortcut[]): Route[] {
  const keyOf = (protocol: string, { address, port }: Endpoint): string => `${protocol} ${address}:${port}`;
  const insides = new Map(shortcuts.map(({ protocol, published, inside }) => [keyOf(protocol, published), inside]));
  return routes.map((route) => {
    const endpoints = route.endpoints.map((endpoint) => insides.get(keyOf(route.protocol, endpoint)) ?? endpoint);
    return endpoints.some((endpoint, index) => endpoint !== route.endpoints[index]) ? { ...route, endpoints } : route;
  });
}

/** With no endpoints it keeps the destination, which stops any other table from choosing one. */
function translations(route: Route): string[] {
  const action = route.endpoints.length > 0 ? inTurn(route) : `dnat to ${route.address}`;
  return [`${matchOf(route)} ${action}`, ...nodePortTranslations(route)];
}

/** With no endpoints the host answers, as for any closed port. */
function nodePortTranslations(route: Route): string[] {
  if (route.endpoints.length === 0) return [];
  return nodePortMatchesOf(route).map((match) => `${match} ct mark set ct mark or ${nodePortMark} ${inTurn(route)}`);
}

function inTurn({ endpoints }: Route): string {
  const turns = endpoints.map((endpoint, turn) => `${turn} : ${endpoint.address} . ${endpoint.port}`);
  return `dnat ip addr . port to numgen inc mod ${turns.length} map { ${turns.join(', ')} }`;
}

/** Loopback cannot be sent elsewhere, and a port 53 there or at the agent's resolver is not a Service's. */
function nodePortMatchesOf({ protocol, nodePorts = [] }: Route): string[] {
  const isOwn = `ip daddr != 127.0.0.0/8 ip daddr != ${frontendRange} fib daddr type local`;
  return nodePorts.map((port) => `${protocol} dport ${port} ${isOwn}`);
}

/**
 * The kernel sends a UDP client to the same endpoint for as long as it keeps sending, dead or not. Each set of
 * endpoints therefore has a conntrack zone of its own, in which every client is new.
 */
function zoneAssignments(route: Route): string[] {
  const endpoints = route.endpoints.map(({ address, port }) => `${address}:${port}`).sort();
  const zone = 1 + (createHash('sha256').update(endpoints.join()).digest().readUInt32BE() % 0xffff);
  return [matchOf(route), ...nodePortMatchesOf(route)].map((match) => `${match} ct original zone set ${zone}`);
}

function matchOf({ address, protocol, port }: Route): string {
  return `ip daddr ${address} ${protocol} dport ${port}`;
}
