import { execFileSync } from 'node:child_process';
import { randomUUID, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type { Assignment } from '@roost/shared/allocation';
import { formatJoinToken } from '@roost/shared/join-token';
import { type AgentFrame, type DesiredSet, parseAgentFrame, type ServerFrame } from '@roost/shared/protocol';
import { sha256Of } from '@roost/shared/sha256';
import { onTestFinished } from 'vitest';
import { type WebSocket, WebSocketServer } from 'ws';
import { scratchFolder } from './scratch-folder.ts';

export const joinSecret = 's'.repeat(40);

/** A CA, and a certificate from it for a name that no test connects to. */
export function certificates() {
  const cwd = scratchFolder();
  const issue = (name: string, ...rest: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const args = ['req', '-x509', ...key, '-subj', `/CN=${name}`, '-out', `${name}.pem`, ...rest];
    execFileSync('openssl', args, { cwd, stdio: 'pipe' });
    return readFileSync(path.join(cwd, `${name}.pem`), 'utf8');
  };
  const ca = issue('ca');
  const leaf = issue('leaf', '-CA', 'ca.pem', '-CAkey', 'ca.key');
  return { ca, leaf, key: readFileSync(path.join(cwd, 'leaf.key'), 'utf8') };
}

/** The server's end of the protocol on a real socket, saying what the test tells it to. */
export async function scriptedServer(tls?: ReturnType<typeof certificates>) {
  const listener = tls ? https.createServer({ key: tls.key, cert: tls.leaf + tls.ca }) : http.createServer();
  const sockets = new WebSocketServer({ noServer: true, autoPong: false });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
    listener.close();
  });

  const caFingerprint = tls ? sha256Of(new X509Certificate(tls.ca).raw) : '';
  let socket: WebSocket | undefined;
  let index = 0;
  const server = {
    address: `127.0.0.1:${(listener.address() as AddressInfo).port}`,
    token: formatJoinToken({ caFingerprint, secret: joinSecret }),
    clusterId: randomUUID() as string,
    accepted: new Set([joinSecret]),
    answersPings: true,
    /** Runs as soon as a hello or a ping has been answered. */
    afterAnswer: (_to: 'hello' | 'ping') => {},
    pings: 0,
    bearers: [] as string[],
    frames: [] as AgentFrame[],
    sendRaw: (data: string | Buffer) => socket?.send(data),
    send: (frame: ServerFrame) => server.sendRaw(JSON.stringify(frame)),
    hangUp: () => socket?.terminate(),
    desire(assignments: Assignment[], rest: Partial<DesiredSet> = {}) {
      const stamp = { clusterId: server.clusterId, generation: 0, index: ++index };
      server.send({ type: 'desired', set: { stamp, assignments, stopping: [], retained: [], ...rest } });
    },
    received: <Type extends AgentFrame['type']>(type: Type) =>
      server.frames.filter((frame): frame is Extract<AgentFrame, { type: Type }> => frame.type === type),
    report: ({ id }: { id: string }) =>
      server
        .received('reports')
        .flatMap(({ reports }) => reports)
        .findLast((report) => report.id === id),
  };

  const converse = (opened: WebSocket) => {
    socket = opened;
    opened.on('error', () => {});
    opened.on('ping', () => {
      server.pings += 1;
      if (server.answersPings) opened.pong();
      server.afterAnswer('ping');
    });
    opened.on('message', (data) => {
      const frame = parseAgentFrame(data.toString());
      server.frames.push(frame);
      if (frame.type !== 'hello') return;
      server.accepted.add(frame.credential);
      server.send({ type: 'welcome', protocol: 1, clusterId: server.clusterId, pingIntervalMs: 10_000 });
      server.afterAnswer('hello');
    });
  };
  listener.on('upgrade', (request, stream, head) => {
    const bearer = request.headers.authorization?.replace('Bearer ', '') ?? '';
    server.bearers.push(bearer);
    if (server.accepted.has(bearer)) sockets.handleUpgrade(request, stream, head, converse);
    else stream.end('HTTP/1.1 401 Unauthorized\r\nContent-Length: 18\r\n\r\nThe token is old.\n');
  });
  return server;
}
