import assert from 'node:assert';
import { once } from 'node:events';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { agentSocketPath } from '@roost/shared/protocol';
import { WebSocket, WebSocketServer } from 'ws';
import type { Site } from '../site/site.ts';

export type Line =
  | { readonly from: 'agent' | 'server'; readonly frame: { readonly type: string } }
  /** The request to the API that opens the next stream. */
  | { readonly from: 'client'; readonly method: string; readonly path: string; readonly body?: object };

export interface Wiretap {
  readonly url: string;
  readonly lines: Line[];
  /** Sends both ends something that is no frame, to hear their errors. */
  garble(): void;
  close(): void;
}

/** Stands between an agent and the server with the server's own certificate, and notes each frame. */
export async function tapAgentSocket(site: Site): Promise<Wiretap> {
  const [key, ca] = [site.serverFile('server-key.pem'), site.serverFile('ca.pem')];
  const listener = https.createServer({ key, cert: `${key}\n${ca}` });
  const lines: Line[] = [];
  let ends: WebSocket[] = [];
  new WebSocketServer({ server: listener }).on('connection', (agent, { url, headers: { authorization } }) => {
    const server = new WebSocket(`${site.serverFile('address')}${url}`, { ca, headers: { authorization } });
    agent.pause();
    server.on('open', () => agent.resume());
    ends = [agent, server];
    for (const [from, near, far] of [
      ['agent', agent, server],
      ['server', server, agent],
    ] as const) {
      near.on('message', (data) => {
        lines.push({ from, frame: JSON.parse(String(data)) });
        far.send(String(data));
      });
      near.on('ping', () => far.readyState === far.OPEN && far.ping());
      near.on('error', () => {}).on('close', () => far.terminate());
    }
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    lines,
    garble(): void {
      for (const end of ends) end.send('{}');
    },
    close: () => void listener.close(),
  };
}

/** Says an agent's hello as a second process would, and gives the frame that turns it away. */
export async function poseAsCopy(site: Site, hello: { credential?: string; presence?: object }): Promise<unknown> {
  const options = { ca: site.serverFile('ca.pem'), headers: { authorization: `Bearer ${hello.credential}` } };
  const socket = new WebSocket(`${site.serverFile('address')}${agentSocketPath}`, options);
  await once(socket, 'open');
  socket.send(JSON.stringify({ ...hello, presence: { ...hello.presence, runId: 'copy', moves: 1 } }));
  const [data] = await once(socket, 'message');
  socket.terminate();
  const frame = JSON.parse(String(data));
  assert.equal(frame.type, 'copy');
  return frame;
}
