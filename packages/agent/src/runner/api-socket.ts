import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rename } from 'node:fs/promises';
import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { inTurn } from '@roost/shared/in-turn';
import type { Launch } from '../drivers/driver.ts';
import { requestTo } from '../link/server-request.ts';
import { withConfined } from './confined-path.ts';
import type { ServerAccess } from './context.ts';
import { allocationFolderOf } from './task-paths.ts';

const mostConnections = 256;
/** A server that has gone without a word must not hold a blocking query for ever. */
const probeAfterMs = 15_000;

/** Serves a task's secrets/api.sock, in place of any that an earlier agent left. Resolves with the way to close it. */
export async function openApiSocket(
  folders: Launch['folders'],
  currentServer: () => ServerAccess | undefined,
): Promise<() => void> {
  const listener = http.createServer(inTurn((request, response) => forward(request, response, currentServer())));
  listener.maxConnections = mostConnections;
  const close = (): void => listener.close().closeAllConnections();
  const root = allocationFolderOf(folders);
  // It is made where no task can swap it for a link, and by a short name, since a socket's holds only 107 bytes.
  await withConfined(path.dirname(root), `.${randomBytes(6).toString('hex')}.sock`, {}, async (draft) => {
    try {
      await once(listener.listen({ path: draft, readableAll: true, writableAll: true }), 'listening');
      await withConfined(root, path.join(folders.secrets, 'api.sock'), {}, (place) => rename(draft, place));
    } catch (error) {
      close();
      throw error;
    }
  });
  // A connection that cannot be accepted concerns one client.
  listener.on('error', () => {});
  return close;
}

/** Adds no credential of the agent's: the caller's own token decides. */
function forward(request: IncomingMessage, response: ServerResponse, server: ServerAccess | undefined): void {
  const refuse = (status: number, message: string): void => {
    if (response.headersSent) response.destroy();
    else response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${message}\n`);
  };
  const { method, url, headers } = request;
  if (!headers['x-nomad-token'] && !headers.authorization) {
    refuse(401, "api.sock needs a token in X-Nomad-Token. With identity { env = true }, the task's is NOMAD_TOKEN.");
    return;
  }
  if (!server) {
    refuse(503, "This node's agent is not connected to a server.");
    return;
  }
  const onward = requestTo(server, {
    method,
    path: url,
    headers: { ...endToEnd(headers), host: server.url.host },
  });
  onward.setSocketKeepAlive(true, probeAfterMs);
  onward.on('error', (error) => refuse(502, `The server does not answer: ${error.message}`));
  onward.on('response', (answer) => {
    response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers)).flushHeaders();
    pipeline(answer, response, () => onward.destroy());
  });
  response.on('close', () => onward.destroy());
  request.pipe(onward);
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !/^(connection|keep-alive|upgrade)$/.test(name)),
  );
}
