import { asInteger, asString, type Value } from '@roost/jobspec/hcl/value';
import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import type { LogLevel } from '@roost/shared/log';

export function asAmount(value: Value): number {
  const amount = asInteger(value);
  if (amount < 0 || !Number.isSafeInteger(amount)) throw invalid('Expected a whole number, 0 or more.');
  return amount;
}

export function asPort(value: Value): number {
  return checkPort(asInteger(value));
}

/** Such as "22,80,8500-8600". */
export function asPortList(value: Value): number[] {
  const parts = asString(value)
    .split(',')
    .filter((part) => part.trim() !== '');
  const ports = new Set<number>();
  for (const part of parts) {
    const [, first, last = first] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(part) ?? [];
    if (!(Number(first) <= Number(last))) throw invalid('Expected ports and ranges of ports, such as "22,8500-8600".');
    const end = checkPort(Number(last));
    for (let port = Number(first); port <= end; port++) ports.add(port);
  }
  return [...ports];
}

export function asDurationMs(value: Value, leastMs = 1): number {
  const nanoseconds = parseDurationNs(asString(value)) ?? -1;
  if (nanoseconds < leastMs * 1e6) throw invalid(`Expected a duration of at least "${leastMs}ms", such as "10s".`);
  return Math.round(nanoseconds / 1e6);
}

const levels: ReadonlyMap<string, LogLevel> = new Map([
  ['trace', 'debug'],
  ['debug', 'debug'],
  ['info', 'info'],
  ['warn', 'warn'],
  ['error', 'error'],
  ['off', 'silent'],
  ['silent', 'silent'],
]);

export function asLogLevel(value: Value): LogLevel {
  const level = levels.get(asString(value).toLowerCase());
  if (!level) throw invalid(`Expected one of ${[...levels.keys()].join(', ')}.`);
  return level;
}

export function asHost(value: Value): string {
  const text = asString(value);
  if (!text.includes('{{')) return text;
  throw new RoostError('unsupported', 'Roost does not evaluate address templates.', {
    hint: 'Write the address itself, or remove the setting.',
  });
}

/** Nomad's clients name their servers by the RPC port, and its servers by the gossip port. Roost has neither. */
export function asServerAddress(value: Value): string {
  const text = asHost(value);
  if (/\bprovider=/.test(text)) {
    throw new RoostError('unsupported', "Roost does not look servers up in a cloud provider's API.", {
      hint: 'List their names or addresses.',
    });
  }
  return text.includes('://') ? text : text.replace(/:464[78]$/, ':4646');
}

/** Whoever guesses it gets the cluster's keys. */
export function asSharedSecret(value: Value): string {
  const secret = asString(value);
  if (secret.length >= 16) return secret;
  throw new RoostError('invalid', 'Expected a random secret of at least 16 characters.', {
    hint: 'Make one with: openssl rand -base64 32',
  });
}

export function asAbsolutePath(value: Value): string {
  const path = asString(value);
  if (!path.startsWith('/')) throw invalid('Expected a path that starts with "/".');
  return path;
}

export function asCommand(value: Value): string {
  const command = asString(value);
  if (command.trim() === '') throw invalid('Expected a command for /bin/sh.');
  return command;
}

function checkPort(port: number): number {
  if (port < 0 || port > 65_535) throw invalid('Expected a port, from 0 to 65535.');
  return port;
}

function invalid(message: string): RoostError {
  return new RoostError('invalid', message);
}
