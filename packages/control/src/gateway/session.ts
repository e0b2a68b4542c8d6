import type { Clock } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { NodeFacts } from '@roost/shared/node';
import { type AgentFrame, maxServerFrameBytes, parseAgentFrame, protocolVersion } from '@roost/shared/protocol';
import * as v from 'valibot';
import { type Cluster, ReadOnlyError } from '../cluster.ts';
import { registerNode } from '../commands/nodes.ts';
import { recordReports } from '../commands/reports.ts';
import type { Answering } from '../lookups/answering.ts';
import { recordHostReport } from '../pools/reports.ts';
import { identityOf } from '../security/identity.ts';
import { desiredSetFor } from '../state/desired-set.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring } from '../variables/keyring.ts';
import { type Hello, purged } from './admission.ts';
import type { AgentSocket } from './agent-socket.ts';
import { Allowance } from './allowance.ts';
import type { CommonParts } from './common-parts.ts';
import { withinEntitlement } from './entitlement.ts';
import { Intake, type News } from './intake.ts';
import type { Routing } from './routing.ts';
import { Streams } from './streams.ts';

export interface SessionParts {
  readonly cluster: Cluster;
  readonly clock: Clock;
  readonly log: Logger;
  readonly pingIntervalMs: number;
  readonly nodeDownAfterMs: number;
  readonly keyring: Keyring;
  readonly routing: Routing;
  readonly answering: Answering;
  readonly commonParts: CommonParts;
  /** Throws if the node is another agent's. */
  vet(hello: Hello): Promise<void>;
  /** Registers the node, or throws. */
  admit(transaction: Transaction, hello: Hello): void;
  onRegistered(nodeId: string): void;
  onHeard(nodeId: string): void;
  /** With no id if the agent was never welcomed. */
  onClosed(nodeId: string | undefined): void;
}

type Stage =
  { readonly kind: 'new' | 'registering' | 'closed' } | { readonly kind: 'welcomed'; readonly nodeId: string };

const helloDeadlineMs = 30_000;
/** With this many of its frames waiting for the disk, an agent's socket is not read. */
const maxPendingWrites = 256;
const maxLoggedLength = 500;

/** One agent's conversation, from its hello until the socket closes. */
export class Session {
  readonly streams = new Streams((frame) => this.#socket.sendFrame(frame));
  readonly #socket: AgentSocket;
  readonly #parts: SessionParts;
  readonly #cancelHelloDeadline: () => void;
  readonly #warnings: Allowance;
  #intake: Intake | undefined;
  #stage: Stage = { kind: 'new' };
  #learnsServers = false;
  #pendingWrites = 0;
  #isDesiredSetStale = false;
  #isSendingDesiredSet = false;
  #unsentRoutes: string | undefined;
  #isSendingRoutes = false;

  constructor(socket: AgentSocket, parts: SessionParts) {
    this.#socket = socket;
    this.#parts = parts;
    this.#warnings = new Allowance(parts.clock, { burst: 100, perSecond: 0.1 });
    this.#cancelHelloDeadline = parts.clock.after(helloDeadlineMs, () => {
      this.close(new RoostError('unavailable', `No hello came within ${helloDeadlineMs / 1000} s.`));
    });
    socket.on('message', (data, isBinary) => this.#receive(isBinary ? undefined : data.toString()));
    socket.on('ping', () => this.#hear());
    socket.on('close', () => this.#end());
    socket.on('error', (error) => {
      this.#warn(error.message, "An agent's socket failed");
      this.#end();
    });
  }

  /** The server is not reading this socket, so the silence is not the node's. */
  get isHeldUp(): boolean {
    return this.#socket.isPaused;
  }

  /** If the command is not stored, hangs up, now or once the disk has room: an agent that reconnects says it again. */
  execute(command: (transaction: Transaction) => void): void {
    if (++this.#pendingWrites === maxPendingWrites) this.#socket.pause();
    void this.#parts.cluster.batches
      .execute(command)
      .catch((error) => error instanceof ReadOnlyError || this.#fail(error))
      .finally(() => {
        if (--this.#pendingWrites < maxPendingWrites && this.#socket.isPaused) this.#socket.resume();
      });
  }

  /** One set is under way at a time. However many changes come meanwhile, one more follows it. */
  sendDesiredSet(): void {
    this.#isDesiredSetStale = true;
    if (!this.#isSendingDesiredSet) this.#sendWhileStale().catch((error) => this.#fail(error));
  }

  /** A slow agent gets the latest routes, not each list. */
  sendRoutes(frameText: string): void {
    this.#unsentRoutes = this.#isSendingRoutes ? frameText : undefined;
    if (this.#isSendingRoutes) return;
    this.#isSendingRoutes = true;
    this.#socket.send(frameText, () => {
      this.#isSendingRoutes = false;
      if (this.#unsentRoutes !== undefined) this.sendRoutes(this.#unsentRoutes);
    });
  }

  /** A server that has always been alone lists none, and its agents keep the addresses that they have. */
  sendServers(): void {
    const { cluster, pingIntervalMs, nodeDownAfterMs } = this.#parts;
    const urls = [...cluster.state.table('servers').values()].map(({ url }) => url).sort();
    if (!this.#learnsServers || urls.length === 0) return;
    // Pinging every 10 s and down after 30: a hung server is left by 20 s, with 10 s to find another.
    const pongDeadlineMs = Math.ceil((nodeDownAfterMs - pingIntervalMs) / 2);
    this.#socket.sendFrame({ type: 'servers', urls, pongDeadlineMs });
  }

  close(reason: RoostError): void {
    if (this.#stage.kind === 'closed') return;
    this.#socket.sendError(reason);
    this.#socket.close();
    this.#end();
  }

  #receive(text: string | undefined): void {
    if (this.#stage.kind === 'closed') return;
    try {
      if (text === undefined)
        throw new RoostError('invalid', 'Malformed frame: it is binary, and should be JSON text.');
      if (this.#stage.kind === 'new') refuseNewerProtocol(text);
      this.#handle(parseAgentFrame(text));
    } catch (error) {
      if (this.#stage.kind === 'new' || !(error instanceof RoostError)) this.#fail(error);
      else {
        this.#warn(error.message, "Refused an agent's frame");
        this.#socket.sendError(error);
      }
    }
  }

  #handle(frame: AgentFrame): void {
    if (frame.type === 'error') this.#warn(frame.message, 'An agent reports an error');
    else if (frame.type === 'hello') {
      if (this.#stage.kind !== 'new') throw new RoostError('invalid', 'A socket takes only one hello.');
      this.#register(frame).catch((error) => this.#fail(error));
    } else {
      if (this.#stage.kind !== 'welcomed') {
        throw new RoostError('invalid', `A "${frame.type}" frame came too early: send hello, and wait for welcome.`);
      }
      const { nodeId } = this.#stage;
      if (frame.type === 'facts' || frame.type === 'reports' || frame.type === 'host-report') this.#take(nodeId, frame);
      else if (frame.type === 'routed') this.#parts.routing.confirm(this, frame.index);
      else if (frame.type === 'lookups') this.#parts.answering.follow(this.#socket, nodeId, frame.lookups);
      else if (frame.type === 'answered') this.#parts.answering.confirm(this.#socket, frame.index);
      else this.streams.receive(frame);
      this.#hear();
    }
  }

  #take(nodeId: string, frame: News): void {
    const { clock, cluster, commonParts } = this.#parts;
    this.#intake ??= new Intake({
      clock,
      isOwn: (id) => cluster.state.table('allocations').get(id)?.nodeId === nodeId,
      store: (news) =>
        this.execute((transaction) => {
          if (news.type === 'facts') updateFacts(transaction, nodeId, news.facts);
          else if (news.type === 'host-report') recordHostReport(transaction, nodeId, news.report);
          else {
            const reports = withinEntitlement(transaction.state, news.reports).map((each) => commonParts.shareIn(each));
            recordReports(transaction, nodeId, reports);
          }
        }),
    });
    this.#intake.take(frame);
  }

  async #register(hello: Hello): Promise<void> {
    const { cluster, admit, onRegistered, pingIntervalMs } = this.#parts;
    this.#cancelHelloDeadline();
    this.#stage = { kind: 'registering' };
    await this.#parts.vet(hello);
    await cluster.batches.execute((transaction) => admit(transaction, hello));
    if (hello.streamKinds) this.streams.kinds = hello.streamKinds;
    onRegistered(hello.nodeId);
    if (this.#stage.kind !== 'registering') return;
    this.#stage = { kind: 'welcomed', nodeId: hello.nodeId };
    const { clusterId } = identityOf(cluster.state);
    this.#socket.sendFrame({ type: 'welcome', protocol: hello.protocol, clusterId, pingIntervalMs });
    this.#learnsServers = hello.learnsServers ?? false;
    this.sendServers();
    this.#parts.routing.add(this);
    this.sendDesiredSet();
  }

  async #sendWhileStale(): Promise<void> {
    const { cluster, keyring, routing } = this.#parts;
    this.#isSendingDesiredSet = true;
    while (this.#isDesiredSetStale && this.#stage.kind === 'welcomed') {
      const { nodeId } = this.#stage;
      await cluster.turns.take();
      this.#isDesiredSetStale = false;
      const set = await cluster.read(({ state }) => state.node(nodeId) && desiredSetFor(state, nodeId, keyring));
      if (!set) throw purged();
      await Promise.all([routing.whenWithdrawn(set.stopping), this.#parts.answering.whenWithdrawn(nodeId)]);
      const text = JSON.stringify({ type: 'desired', set });
      if (Buffer.byteLength(text) > maxServerFrameBytes) this.#reportOversizedSet();
      else await new Promise((resolve) => this.#socket.send(text, resolve));
    }
    this.#isSendingDesiredSet = false;
  }

  /** The socket stays open, since the node is alive and keeps what it has. */
  #reportOversizedSet(): void {
    const message = `The jobs on this node come to more than ${maxServerFrameBytes} bytes, so it cannot be sent changes.`;
    this.#warn(message, 'Could not send a desired set');
    this.#socket.sendError(new RoostError('too-large', message, { hint: 'Stop some of them, or make them smaller.' }));
  }

  #hear(): void {
    if (this.#stage.kind === 'welcomed') this.#parts.onHeard(this.#stage.nodeId);
  }

  #fail(error: unknown): void {
    if (this.#stage.kind === 'closed') return;
    if (!(error instanceof ReadOnlyError)) this.#warn(messageOf(error), "Closing an agent's socket");
    this.close(error instanceof RoostError ? error : new RoostError('unavailable', 'The server failed. See its log.'));
  }

  #end(): void {
    const stage = this.#stage;
    if (stage.kind === 'closed') return;
    this.#stage = { kind: 'closed' };
    this.#cancelHelloDeadline();
    this.#intake?.close();
    this.#parts.routing.remove(this);
    this.#parts.answering.remove(this.#socket);
    this.#parts.onClosed(stage.kind === 'welcomed' ? stage.nodeId : undefined);
  }

  #warn(reason: string, message: string): void {
    if (!this.#warnings.take()) return;
    const node = this.#stage.kind === 'welcomed' ? this.#parts.cluster.state.node(this.#stage.nodeId)?.name : undefined;
    this.#parts.log.warn({ node, reason: reason.slice(0, maxLoggedLength) }, message);
  }
}

/** Never brings back a node that has just been purged. */
function updateFacts(transaction: Transaction, nodeId: string, facts: NodeFacts): void {
  const node = transaction.state.node(nodeId);
  if (node) registerNode(transaction, nodeId, node.credentialHash, facts);
}

const anyHelloSchema = v.pipe(v.string(), v.parseJson(), v.object({ type: v.literal('hello'), protocol: v.number() }));

/** Comes before the full check, since a newer hello may differ in everything else. */
function refuseNewerProtocol(text: string): void {
  const hello = v.safeParse(anyHelloSchema, text);
  if (!hello.success || hello.output.protocol <= protocolVersion) return;
  const message = `This agent speaks protocol ${hello.output.protocol}, and the server only up to ${protocolVersion}.`;
  throw new RoostError('unsupported', message, { hint: 'Upgrade the server first.' });
}
