import { isIP } from 'node:net';
import { mountPropagations } from '@roost/shared/driver-config';
import type { Range } from '../hcl/place.ts';
import { quote } from '../quote.ts';
import { limits } from './limits.ts';
import type { Reading } from './reading.ts';
import { recordValue, type Value } from './value.ts';

/** `[[address:]host:]container[/protocol]`, as one long form for each port of a range. */
export function expandPort(text: string, at: Range, reading: Reading): Value[] {
  const [numbers = '', protocol = 'tcp', ...excess] = text.split('/');
  const parts = numbers.split(':');
  const targets = portRangeOf(parts.pop() ?? '');
  const published = parts.pop() ?? '';
  const address = parts.join(':').replace(/^\[(.*)\]$/, '$1');
  const hosts = published ? portRangeOf(published) : undefined;
  const refuse = (why: string): Value[] =>
    reading.problem(at, `The port ${quote(text)} ${why}.`, 'Write it like "8080:80" or "127.0.0.1:53:53/udp".') ?? [];
  if (!targets?.first || (published && !hosts) || excess.length > 0) return refuse('needs numbers from 1 to 65535');
  if (address && !isIP(address)) return refuse('does not start with an IP address');
  if (hosts && targets.count > 1 && hosts.count !== targets.count) return refuse('has ranges of different lengths');
  if (targets.count > limits.portsPerService) {
    const message = `The range ${quote(text)} has more than the ${limits.portsPerService} ports that a service may publish.`;
    return reading.problem(at, message, 'Use network_mode: host.', 'too-large') ?? [];
  }
  return Array.from({ length: targets.count }, (_, offset) => {
    reading.grow(at, 64);
    return recordValue(at, {
      host_ip: address,
      published: hosts && targets.count > 1 ? String(hosts.first + offset) : published,
      target: String(targets.first + offset),
      protocol: protocol.toLowerCase() || 'tcp',
    });
  });
}

export function portRangeOf(text: string): { readonly first: number; readonly count: number } | undefined {
  const [, first, last = first] = /^(\d{1,5})(?:-(\d{1,5}))?$/.exec(text) ?? [];
  const count = Number(last) - Number(first) + 1;
  return count >= 1 && Number(last) <= 65_535 ? { first: Number(first), count } : undefined;
}

/** `[source:]target[:options]`. */
export function expandVolume(text: string, at: Range, reading: Reading): Value[] {
  const parts = text.split(':');
  if (parts.length === 1 && text) return [recordValue(at, { type: 'volume', target: text })];
  const [source = '', target = '', flags = ''] = parts;
  if (!source || !target || parts.length > 3 || /^[a-z]:\\/i.test(text)) {
    const hint = 'Check that its variables are set, and that it has no Windows path.';
    return reading.problem(at, `The volume ${quote(text)} is not source:/target[:options].`, hint) ?? [];
  }
  const options = flags.split(',');
  for (const option of options) {
    if (/^(|r[ow]|z|Z|nocopy|cached|delegated|consistent|r?(private|shared|slave))$/.test(option)) continue;
    reading.notice(at, `The volume option ${quote(option)} has no effect: Compose does not know it either.`);
  }
  const isBind = /^[./~]/.test(source);
  const bind = recordValue(at, {
    propagation: mountPropagations.find((each) => options.includes(each)),
    selinux: options.find((option) => /^z$/i.test(option)),
  });
  return [
    recordValue(at, {
      type: isBind ? 'bind' : 'volume',
      source,
      target,
      read_only: options.includes('ro') ? 'true' : undefined,
      bind: isBind ? bind : undefined,
      volume: !isBind && options.includes('nocopy') ? recordValue(at, { nocopy: 'true' }) : undefined,
    }),
  ];
}

/** `host[:container][:permissions]`. */
export function expandDevice(text: string, at: Range): Value[] {
  const [source = '', ...rest] = text.split(':');
  const permissions = rest.length > 1 || /^[rwm]+$/.test(rest[0] ?? '') ? rest.pop() : 'rwm';
  return [recordValue(at, { source, target: rest.join(':') || source, permissions })];
}
