import { randomUUID } from 'node:crypto';
import { on, once } from 'node:events';
import { text } from 'node:stream/consumers';
import { agentSocketPath, parseServerFrame, protocolVersion } from '@roost/shared/protocol';
import { expect, onTestFinished } from 'vitest';
import { type ClientOptions, WebSocket } from 'ws';
import { nodeFacts } from '../../testing/samples.ts';

export function helloOf(name: string) {
  const [nodeId, credential] = [randomUUID(), randomUUID()];
  return { type: 'hello', protocol: protocolVersion, nodeId, credential, facts: nodeFacts(name) };
}

/** An agent's socket that says only what a test tells it to. Rejects with the status and reason of a refusal. */
export async function connect(url: string, bearer: string, options: ClientOptions = {}) {
  const headers = { authorization: `Bearer ${bearer}`, ...options.headers };
  const socket = new WebSocket(`${url}${agentSocketPath}`, { ...options, headers });
  const messages = on(socket, 'message');
  const closed = new Promise((resolve) => socket.once('close', resolve));
  await new Promise((resolve, reject) => {
    socket.on('open', resolve).on('error', reject);
    socket.on('unexpected-response', async (_, response) => {
      reject(new Error(`${response.statusCode} ${await text(response)}`));
    });
  });
  onTestFinished(() => socket.terminate());
  const send = (frame: object) => socket.send(JSON.stringify(frame));
  const next = async (): Promise<any> => parseServerFrame(String((await messages.next()).value[0]));
  return {
    socket,
    closed,
    send,
    next,
    ask(frame: object) {
      send(frame);
      return next();
    },
    /** Resolves once the server has handled everything sent so far. */
    async ping() {
      socket.ping();
      await once(socket, 'pong');
    },
  };
}

export async function join(url: string, bearer: string, hello: ReturnType<typeof helloOf>, options?: ClientOptions) {
  const agent = await connect(url, bearer, options);
  const welcome = await agent.ask(hello);
  expect(welcome).toMatchObject({ type: 'welcome' });
  return { ...agent, hello, id: hello.nodeId, welcome, firstSet: (await agent.next()).set };
}
