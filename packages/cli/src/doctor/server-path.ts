import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { dial } from '@roost/agent/link/dial';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import { anyServerName, fetchCa } from '@roost/shared/pinned-ca';
import { readWithin } from '@roost/shared/read-within';
import { endpointOf } from '@roost/shared/server-address';
import { roostVersion } from '@roost/shared/version';
import type { WireAgentSelf } from '@roost/shared/wire/agent';
import { apiAt } from '../client/api.ts';
import { notRoost, unreachable } from '../client/failures.ts';
import type { Target } from '../client/target.ts';
import { judgeSkew } from './clock.ts';
import type { Destination } from './destinations.ts';
import { type Finding, ok, problem, problemFrom, skipped, stepDeadlineMs, warning } from './finding.ts';

const maxLeaderBytes = 4096;

/** Goes step by step, and stops at the first that fails: name, port, TLS, leader, credential. */
export async function checkPath(destination: Destination): Promise<Finding[]> {
  const { url, caller, caFingerprint, secret } = destination;
  const findings: Finding[] = [];
  const signal = AbortSignal.timeout(2 * stepDeadlineMs);
  try {
    await knock(url);
    const caPem = destination.caPem ?? (caFingerprint ? await fetchCa(url, caFingerprint, signal) : undefined);
    if (url.protocol === 'https:' && !caPem && caller !== 'cli') {
      return [ok(`${url.host} takes connections.`), skipped('To check its certificate and the join, add --token.')];
    }
    const target = { url, caCert: caPem, token: secret, namespace: undefined };
    const { leader, dateMs } = await askLeader(target, caller === 'cli', signal);
    findings.push(ok(`${url.origin} answers${caPem ? ", and its certificate is the cluster's" : ''}.`));
    findings.push(...judgeSkew(url.host, dateMs, Date.now()));
    if (!leader) {
      const fix = 'Start the servers that are down. To see which: roost server members';
      return [...findings, problem(`${url.host} knows of no leader, so the cluster takes no changes.`, fix)];
    }
    if (caller === 'agent' && secret) findings.push(await trySocket(target, secret, signal));
    if (caller === 'cli') findings.push(...(await tryToken(target)));
  } catch (error) {
    findings.push(signal.aborted ? stalled(url) : explainFailure(url, error));
  }
  return findings;
}

async function knock(url: URL): Promise<void> {
  const socket = net.connect(endpointOf(url));
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(stepDeadlineMs) });
  } catch (cause) {
    const code = systemCodeOf(cause);
    const { host, port } = endpointOf(url);
    const [message, hint] =
      code === 'ENOTFOUND' || code === 'EAI_AGAIN'
        ? [`The name ${host} cannot be looked up.`, "Check its spelling and this host's DNS, or use an IP address."]
        : code === 'ECONNREFUSED'
          ? [`Nothing listens at ${url.host}.`, 'Start the server, and check its --bind and --port.']
          : [
              `${url.host} cannot be reached.`,
              `Check that its host is up, and that its firewall lets port ${port} in.`,
            ];
    throw new RoostError('unavailable', message, { hint, cause });
  } finally {
    socket.destroy();
  }
}

interface LeaderAnswer {
  readonly leader: string;
  readonly dateMs: number;
}

/** Only the CLI checks the name in a certificate; agents and servers go by the CA alone. */
async function askLeader(target: Target, checksName: boolean, signal: AbortSignal): Promise<LeaderAnswer> {
  const { url, caCert } = target;
  const options = { ca: caCert, signal, agent: false, ...(!checksName && anyServerName) };
  const request = (url.protocol === 'https:' ? https : http).get(new URL('/v1/status/leader', url), options);
  request.on('error', () => {});
  const [response]: IncomingMessage[] = await once(request, 'response').catch((error) => {
    if (checksName || !/SIGNATURE|ISSUER|SELF_SIGNED/.test(systemCodeOf(error) ?? '')) throw unreachable(target, error);
    throw new RoostError('forbidden', `The certificate of ${url.origin} is not signed by this cluster's CA.`, {
      hint: 'Check the address. A proxy between the two must pass TLS through, not end it.',
    });
  });
  if (!response) throw notRoost(target);
  const body = await readWithin(response, (bytes) => {
    if (bytes > maxLeaderBytes) throw notRoost(target);
  });
  const leader = /^"(.*)"$/.exec(body.toString().trim())?.[1];
  if (response.statusCode !== 200 || leader === undefined) throw notRoost(target);
  return { leader, dateMs: Date.parse(response.headers.date ?? '') };
}

/** Says no hello, which would take the place of the agent's own socket. */
async function trySocket({ url, caCert }: Target, secret: string, signal: AbortSignal): Promise<Finding> {
  (await dial(url, caCert, secret, signal)).terminate();
  return ok(`${url.host} lets this agent in.`);
}

async function tryToken(target: Target): Promise<Finding[]> {
  const api = apiAt(target);
  const version = (await api.get<WireAgentSelf>('/agent/self')).config.Version.Version;
  await api.get('/agent/health');
  const accepted = ok(`${target.url.host} accepts this CLI, and the cluster takes changes.`);
  if (version === roostVersion) return [accepted];
  return [
    accepted,
    warning(`It runs Roost ${version}, and this is ${roostVersion}.`, 'Upgrade the older, servers first.'),
  ];
}

function stalled(url: URL): Finding {
  const fix = 'See whether the server is stopped or overloaded. Over a VPN, try a lower MTU.';
  return problem(`${url.host} takes connections, and does not answer.`, fix);
}

function explainFailure(url: URL, error: unknown): Finding {
  if (error instanceof RoostError) {
    return problemFrom(error, 'Check the address. A proxy between the two must pass WebSocket upgrades on.');
  }
  const fix = `Check that a Roost server is at ${url.host}, and that no proxy ends its TLS.`;
  return problem(`Cannot talk to ${url.origin}: ${messageOf(error).trim()}.`, fix);
}
