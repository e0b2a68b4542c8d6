import { on, once } from 'node:events';
import { type IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { messageOf, RoostError } from '@roost/shared/errors';
import { decodePackets, encodePacket } from '@roost/shared/exec-packets';
import type { WireExecOutput } from '@roost/shared/wire/client';
import * as v from 'valibot';
import { type WebSocket, WebSocketServer } from 'ws';
import { maxHeadBytes } from '../listener/listen.ts';
import { refuse } from '../listener/refuse.ts';
import { admit } from './admit.ts';
import { connectedNodeOf, taskOf } from './ask-agent.ts';
import { readQuery } from './query.ts';
import { respond } from './respond.ts';
import type { ApiParts, Call, Reply } from './route.ts';
import { execRoute } from './routes/client.ts';

export interface Upgrade {
  readonly request: IncomingMessage;
  readonly socket: Duplex;
  readonly head: Buffer;
}

const handshakeDeadlineMs = 10_000;
/** While its input is held back a socket is not read, so only a write shows that the client has gone. */
const heartbeatMs = 5000;
const maxMessageBytes = 1024 * 1024;
/** Those that have yet to show a token. Each may hold a message's worth of memory. */
export const maxHandshakes = 64;
const maxCloseReasonBytes = 123;
const closeCodes = { normal: 1000, failed: 1011 };

/** Oldest first. */
const handshakes = new Set<WebSocket>();

/** Nomad's exec protocol, joined to an agent's stream. A refusal is an HTTP answer where it still can be. */
export async function serveExecSocket(parts: ApiParts, allocationId: string, upgrade: Upgrade): Promise<void> {
  const { request: incoming, socket } = upgrade;
  const gone = new AbortController();
  socket.once('close', () => gone.abort());
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]);
  const request = new Request(new URL(incoming.url ?? '', 'http://roost'), { headers, signal: gone.signal });
  let client: Client | undefined;
  let begin = (_: Client): void => {};
  const accepted = new Promise<Client>((resolve) => {
    begin = resolve;
  });
  try {
    if (readQuery(request, () => false).flag('ws_handshake')) {
      client = await accept(upgrade, gone.signal);
      const token = await tokenFrom(client, parts);
      if (token) request.headers.set('x-nomad-token', token);
    }
    // `admit` destroys this response, and so the socket, if the caller's token is revoked or expires.
    const outgoing = new ServerResponse(incoming);
    outgoing.assignSocket(incoming.socket);
    const route = { ...execRoute, handle: (call: Call) => start(call, inputOf(accepted), gone.signal) };
    const reply = await admit(parts, { route, request, id: allocationId, outgoing });
    client ??= await accept(upgrade, gone.signal);
    begin(client);
    if (reply.kind === 'stream') await passOutput(reply.body, client.socket, parts);
  } catch (error) {
    if (gone.signal.aborted) return;
    const response = respond(request, { kind: 'error', error }, parts.log);
    if (client) fail(client.socket, error instanceof RoostError ? error : 'The server failed. See its log.');
    else refuse(socket, response.status, await response.text());
  } finally {
    gone.abort();
  }
}

const commandSchema = v.pipe(v.string(), v.parseJson(), v.array(v.string()), v.minLength(1));

/** Resolves once the agent has accepted the request. */
async function start(call: Call, input: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<Reply> {
  const { query, id: allocationId } = call;
  const command = v.safeParse(commandSchema, query.text('command'));
  if (!command.success || !command.output[0]) {
    throw new RoostError('invalid', 'The query parameter "command" should be a JSON list, such as ["ls","-l"].');
  }
  const hasTerminal = query.flag('tty') ?? false;
  const task = await taskOf(call, query.text('task'));
  const nodeId = await connectedNodeOf(call, 'run a command in this allocation');
  const request = { kind: 'exec', allocationId, task, command: command.output, hasTerminal } as const;
  const chunks = call.gateway.openStream(nodeId, request, signal, input)[Symbol.asyncIterator]();
  // The first is `accepted` alone, since the agent sends each packet by itself.
  await chunks.next();
  call.log.info({ allocationId, task, program: command.output[0] }, 'Running a command in a task');
  const body = ReadableStream.from({ [Symbol.asyncIterator]: () => chunks });
  return { kind: 'stream', body, contentType: 'application/octet-stream' };
}

interface Client {
  readonly socket: WebSocket;
  /** The socket is read only while nothing waits here. */
  nextMessage(): Promise<string>;
}

async function accept({ request, socket, head }: Upgrade, signal: AbortSignal): Promise<Client> {
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: maxMessageBytes });
  const accepting = once(server, 'connection', { signal });
  let client: Client | undefined;
  server.handleUpgrade(request, socket, head, (accepted) => {
    // 'close' follows an error. `on` pauses the socket above its high mark.
    const messages = on(
      accepted.on('error', () => {}),
      'message',
      { signal, highWaterMark: 2, lowWaterMark: 1 },
    );
    client = { socket: accepted, nextMessage: async () => String((await messages.next()).value?.[0]) };
    server.emit('connection', accepted);
  });
  await accepting;
  if (!client) throw new RoostError('invalid', 'The WebSocket handshake failed.');
  return client;
}

const handshakeSchema = v.object({
  version: v.literal(1),
  auth_token: v.optional(v.pipe(v.string(), v.regex(/^[!-~]*$/))),
});

/** A browser cannot set a header on a WebSocket. */
async function tokenFrom(client: Client, { clock }: ApiParts): Promise<string | undefined> {
  const cancel = clock.after(handshakeDeadlineMs, () => client.socket.terminate());
  handshakes.add(client.socket);
  for (const oldest of handshakes) {
    if (handshakes.size <= maxHandshakes) break;
    handshakes.delete(oldest);
    oldest.terminate();
  }
  const message = await client.nextMessage().finally(() => {
    cancel();
    handshakes.delete(client.socket);
  });
  const result = v.safeParse(v.pipe(v.string(), v.maxLength(maxHeadBytes), v.parseJson(), handshakeSchema), message, {
    abortPipeEarly: true,
  });
  if (result.success) return result.output.auth_token;
  throw new RoostError('invalid', 'The first message should be {"version":1,"auth_token":"…"}.');
}

const extent = v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(65_535)), 0);
const inputSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    stdin: v.nullish(v.object({ data: v.nullish(v.pipe(v.string(), v.base64())), close: v.nullish(v.boolean()) })),
    tty_size: v.nullish(v.object({ height: extent, width: extent })),
  }),
);

async function* inputOf(accepted: Promise<Client>): AsyncGenerator<Uint8Array> {
  const client = await accepted;
  for (;;) {
    const result = v.safeParse(inputSchema, await client.nextMessage());
    if (!result.success) throw new RoostError('invalid', 'A message should be JSON with "stdin" or "tty_size".');
    const { stdin, tty_size: size } = result.output;
    if (size?.height && size.width) yield encodePacket({ kind: 'size', rows: size.height, columns: size.width });
    if (stdin?.data) yield encodePacket({ kind: 'stdin', data: Buffer.from(stdin.data, 'base64') });
    if (stdin?.close) yield encodePacket({ kind: 'stdin-end' });
  }
}

async function passOutput(body: AsyncIterable<Uint8Array>, socket: WebSocket, { clock }: ApiParts): Promise<void> {
  const send = (message: WireExecOutput): Promise<unknown> =>
    new Promise((resolve) => socket.send(JSON.stringify(message), resolve));
  const beat = (): void => {
    if (socket.bufferedAmount === 0) void send({});
    cancelBeat = clock.after(heartbeatMs, beat);
  };
  let cancelBeat = clock.after(heartbeatMs, beat);
  try {
    for await (const packet of decodePackets(body)) {
      if ('data' in packet) await send({ [packet.kind]: { data: packet.data.toString('base64') } });
      else if (packet.kind === 'exit') await send({ exited: true, result: { exit_code: packet.code } });
    }
    close(socket, closeCodes.normal, '');
  } finally {
    cancelBeat();
  }
}

function fail(socket: WebSocket, problem: RoostError | string): void {
  const error =
    typeof problem === 'string' || !problem.hint ? messageOf(problem) : `${problem.message} ${problem.hint}`;
  socket.send(JSON.stringify({ error } satisfies WireExecOutput));
  const { read } = new TextEncoder().encodeInto(error, new Uint8Array(maxCloseReasonBytes));
  close(socket, closeCodes.failed, error.slice(0, read));
}

/** Input that is still on its way is read and dropped, or the client's answer to the close would never be seen. */
function close(socket: WebSocket, code: number, reason: string): void {
  socket.removeAllListeners('message').resume();
  socket.close(code, reason);
}
