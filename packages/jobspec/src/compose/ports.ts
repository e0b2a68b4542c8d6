import { isIP } from 'node:net';
import type { Port } from '@roost/shared/job';
import { withoutUndefined } from '../optional.ts';
import { limits } from './limits.ts';
import type { Section } from './section.ts';
import { portRangeOf } from './short-forms.ts';

export interface Published {
  readonly port: Port;
  readonly entry: Section;
}

export function readPorts(service: Section, replicas: number): Published[] {
  const entries = service.children('ports');
  if (entries.length > limits.portsPerService) {
    const message = `${service.path} publishes more than the limit of ${limits.portsPerService} ports.`;
    throw service.reading.refusal(service.rangeOf('ports'), message, 'Use network_mode: host.', 'too-large');
  }
  const labels = new Set<string>();
  return entries.map((entry) => {
    if (!entry.take('target')) entry.invalid('target', 'is missing.');
    const to = entry.integer('target', 1, 65_535);
    const protocol = entry.oneOf('protocol', ['tcp', 'udp']) ?? 'tcp';
    const address = entry.parsed('host_ip', 'an IP address', (text) => (isIP(text) ? text : undefined)) ?? '0.0.0.0';
    // Either way the port is published on the node that runs the container.
    entry.oneOf('mode', ['ingress', 'host']);
    entry.ignore(['app_protocol'], 'it only describes the port');
    const wanted = entry.text('name')?.replace(/\W/g, '_').slice(0, 64) ?? `${protocol}_${to}`;
    let label = wanted;
    for (let copy = 2; labels.has(label); copy++) label = `${wanted}_${copy}`;
    labels.add(label);
    return { entry, port: withoutUndefined({ label, static: readHostPort(entry, replicas), to, address, protocol }) };
  });
}

function readHostPort(entry: Section, replicas: number): number | undefined {
  const range = entry.parsed('published', 'a port or a range of ports', portRangeOf);
  if (!range?.first || range.count === 1) return range?.first || undefined;
  const outcome = replicas > 1 ? 'each replica gets a free port that Roost chooses' : `it gets port ${range.first}`;
  entry.notice('', `offers a range of host ports, and ${outcome}.`);
  return replicas > 1 ? undefined : range.first;
}

/** All services share a node, so a host port can go to only one. */
export function checkHostPorts(all: readonly Published[]): void {
  const holders = new Map<string, Published[]>();
  for (const published of all) {
    const { static: number, protocol, address = '' } = published.port;
    if (number === undefined) continue;
    const name = `${number}/${protocol}`;
    const earlier = holders.get(name) ?? [];
    const rival = earlier.find(({ port }) => overlap(port.address ?? '', address));
    if (!rival) holders.set(name, [...earlier, published]);
    else published.entry.invalid('', `publishes ${name}, as ${rival.entry.path} does.`, 'Change one of them.');
  }
}

function overlap(one: string, other: string): boolean {
  return isIP(one) === isIP(other) && (one === other || [one, other].some((each) => /^(0\.0\.0\.0|::)$/.test(each)));
}
