import type { Task } from '@roost/shared/job';
import type { Check, Probe } from '@roost/shared/service';
import { didYouMean } from '@roost/shared/suggest';
import { quote } from '../quote.ts';
import type { Fields } from './fields.ts';
import { type ContainerPort, readPortReference } from './ports.ts';
import { probeRules } from './unused-fields.ts';

export const probeNames = ['readiness', 'liveness', 'startup'] as const;

export function readProbes(container: Fields, ports: readonly ContainerPort[]): Task['probes'] {
  const given = probeNames.filter((name) => container.has(`${name}Probe`));
  const probes = given.map((name) => [name, readProbe(container.child(`${name}Probe`, probeRules), name, ports)]);
  return probes.length > 0 ? Object.fromEntries(probes) : undefined;
}

/** As in Kubernetes, 0 asks for the default. */
function readProbe(fields: Fields, name: string, ports: readonly ContainerPort[]): Probe {
  const successThreshold = fields.integer('successThreshold', 0) || 1;
  if (successThreshold > 1 && name !== 'readiness') fields.invalid('successThreshold', `must be 1 in a ${name} probe.`);
  const basics = {
    name,
    port: '',
    addressMode: 'auto',
    intervalMs: 1000 * (fields.integer('periodSeconds', 0) || 10),
    timeoutMs: 1000 * (fields.integer('timeoutSeconds', 0) || 1),
    onUpdate: 'require_healthy',
  } as const;
  return {
    check: readCheck(fields, basics, ports),
    initialDelayMs: 1000 * (fields.integer('initialDelaySeconds', 0) ?? 0),
    failureThreshold: fields.integer('failureThreshold', 0) || 3,
    successThreshold,
  };
}

type Basics = Omit<Extract<Check, { type: 'tcp' }>, 'type'>;

function readCheck(probe: Fields, basics: Basics, ports: readonly ContainerPort[]): Check {
  const [kind, another] = ['httpGet', 'tcpSocket', 'exec', 'grpc'].filter((key) => probe.has(key));
  if (!kind || another)
    probe.invalid(another ?? '', 'is not valid: a probe has one of httpGet, tcpSocket, grpc and exec.');
  if (!kind) return { type: 'tcp', ...basics };
  const action = probe.child(kind);
  if (kind === 'exec') {
    const [command = action.missing('command') ?? '', ...args] = action.texts('command');
    return { type: 'script', ...basics, command, args };
  }
  if (kind === 'grpc') {
    const call = { port: readProbedPort(action, ports), service: action.text('service') ?? '' };
    return { type: 'grpc', ...basics, ...call, usesTls: false, tlsSkipVerify: false, tlsServerName: '' };
  }
  if (action.text('host')) action.unsupported('host', 'probing another host', 'Remove it to probe the pod itself.');
  const port = readProbedPort(action, ports);
  if (kind === 'tcpSocket') return { type: 'tcp', ...basics, port };
  return {
    type: 'http',
    ...basics,
    port,
    protocol: action.oneOf('scheme', ['HTTP', 'HTTPS']) === 'HTTPS' ? 'https' : 'http',
    method: 'GET',
    path: (action.text('path') ?? '').replace(/^\/?/, '/'),
    headers: readHeaders(action),
    body: '',
    tlsSkipVerify: true,
    tlsServerName: '',
    acceptsRedirects: true,
  };
}

function readProbedPort(action: Fields, ports: readonly ContainerPort[]): string {
  const port = readPortReference(action, 'port') ?? action.missing('port') ?? 0;
  if (typeof port === 'number') return String(port);
  const named = ports.find(({ name }) => name === port);
  if (named) return String(named.number);
  const names = ports.flatMap(({ name }) => name ?? []);
  const hint = didYouMean(port, names) ?? 'Name one of its ports so, or give the number.';
  return action.invalid('port', `names ${quote(port)}, but the container has no such port.`, hint) ?? '';
}

function readHeaders(action: Fields): { name: string; values: string[] }[] {
  const headers = new Map<string, string[]>();
  for (const header of action.children('httpHeaders')) {
    const name = header.requiredText('name');
    const value = header.text('value') ?? '';
    if (/[^\w!#$%&'*+.^`|~-]/.test(name)) header.invalid('name', 'is not the name of an HTTP header.');
    if (/[^\t -~\xa0-\xff]/.test(value)) header.invalid('value', 'holds a character that an HTTP header cannot.');
    headers.set(name, [...(headers.get(name) ?? []), value]);
  }
  return [...headers].map(([name, values]) => ({ name, values }));
}
