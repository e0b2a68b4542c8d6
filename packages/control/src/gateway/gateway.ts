import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Clock } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { maxAgentFrameBytes, type StreamRequest } from '@roost/shared/protocol';
import { WebSocketServer } from 'ws';
import type { Cluster } from '../cluster.ts';
import { refuse } from '../listener/refuse.ts';
import { Answering } from '../lookups/answering.ts';
import { mayBeSilent } from '../pools/upgrades.ts';
import type { Applied } from '../state/changes.ts';
import { nodesConcernedBy } from '../state/desired-set.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring } from '../variables/keyring.ts';
import { Admission, type Caller, type Hello, purged } from './admission.ts';
import { AgentSocket } from './agent-socket.ts';
import { awaitNodes, recordCopy, settleNode } from './attendance.ts';
import { CommonParts } from './common-parts.ts';
import { Heartbeats } from './heartbeats.ts';
import { Outage } from './outage.ts';
import { overtakeStamp } from './overtake-stamp.ts';
import { type Claimant, findCopy } from './rivals.ts';
import { Routing } from './routing.ts';
import { Session } from './session.ts';

export interface GatewayParts {
  readonly cluster: Cluster;
  readonly clock: Clock;
  readonly log: Logger;
  readonly keyring: Keyring;
  readonly pingIntervalMs: number;
  readonly nodeDownAfterMs: number;
  readonly isDev: boolean;
}

/** How long a node's socket has to show that its agent is still there, when another claims to be that node. */
const rivalPatienceMs = 5000;

/** The agents' sockets: who may connect, which node is on which, and which nodes have fallen silent. */
export class Gateway {
  readonly #parts: GatewayParts;
  readonly #admission: Admission;
  readonly #heartbeats: Heartbeats;
  readonly #outage: Outage;
  readonly #routing: Routing;
  readonly #answering: Answering;
  readonly #commonParts = new CommonParts();
  readonly #sessions = new Set<Session>();
  readonly #sessionsByNode = new Map<string, Session>();
  readonly #claimants = new WeakMap<Session, Claimant>();
  readonly #sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: maxAgentFrameBytes,
    WebSocket: AgentSocket,
  });

  constructor(parts: GatewayParts) {
    this.#parts = parts;
    this.#admission = new Admission(parts.isDev);
    this.#heartbeats = new Heartbeats(parts.clock, parts.nodeDownAfterMs, (nodeIds) => this.#noteSilence(nodeIds));
    const overdueMs = Math.max(1.5 * parts.pingIntervalMs, parts.nodeDownAfterMs / 2);
    this.#outage = new Outage({
      ...parts,
      readyIds: () => this.#readyIds(),
      isQuiet: (nodeId) => !this.#heartbeats.hasHeardWithin(nodeId, overdueMs),
      onAwaited: (nodeIds, forMs) => this.#markAwaited(nodeIds, forMs),
      onDown: (nodeIds) => this.#markDown(nodeIds),
    });
    this.#routing = new Routing(parts);
    this.#answering = new Answering(parts);
    parts.cluster.on('commit', this.#onCommit).on('reset', this.#startOver);
    this.#startOver();
  }

  /** Takes over an HTTP request that asks for a WebSocket. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const caller = this.#admission.identify(this.#parts.cluster.state, request);
    if (caller.kind === 'refused') {
      this.#parts.log.debug({ from: request.socket.remoteAddress, reason: caller.reason }, 'Refused a socket');
      refuse(socket, caller.status, caller.reason);
    } else this.#sockets.handleUpgrade(request, socket, head, (accepted) => this.#accept(accepted, caller));
  }

  isConnected(nodeId: string): boolean {
    return this.#liveSession(nodeId) !== undefined;
  }

  /**
   * Reads a stream from a node, no faster than the caller takes it. Throws 'unavailable' when the node is not
   * connected or drops, the agent's own error if it sends one, and an AbortError when the signal fires.
   */
  async *openStream(
    nodeId: string,
    request: StreamRequest,
    signal: AbortSignal,
    input?: AsyncIterable<Uint8Array>,
  ): AsyncIterable<Uint8Array> {
    const session = this.#liveSession(nodeId);
    if (!session) throw this.#unreachable(nodeId, 'is not connected');
    yield* session.streams.open(request, signal, input);
  }

  close(): void {
    this.#parts.cluster.off('commit', this.#onCommit).off('reset', this.#startOver);
    this.#sockets.close();
    this.#heartbeats.close();
    this.#outage.close();
    for (const session of this.#sessions)
      session.close(new RoostError('unavailable', 'The server has stopped leading.'));
  }

  #accept(socket: AgentSocket, caller: Caller): void {
    const session: Session = new Session(socket, {
      ...this.#parts,
      routing: this.#routing,
      answering: this.#answering,
      commonParts: this.#commonParts,
      vet: (hello) => this.#vet(hello, socket, session),
      admit: (transaction, hello) => {
        const isKnown = transaction.state.node(hello.nodeId) !== undefined;
        this.#admission.admit(transaction, caller, hello);
        settleNode(transaction, hello.nodeId, 'ready');
        if (isKnown && hello.isFresh) this.#outage.noteRestart(hello.nodeId);
        this.#outage.forget(hello.nodeId);
        overtakeStamp(transaction, hello, this.#parts.log);
      },
      onRegistered: (nodeId) => this.#attach(nodeId, session),
      onHeard: (nodeId) => this.#heartbeats.hear(nodeId),
      onClosed: (nodeId) => this.#detach(nodeId, session),
    });
    this.#sessions.add(session);
  }

  /** Of two agents with one identity, turns away the copy, whether that is the newcomer or not. */
  async #vet(hello: Hello, socket: AgentSocket, session: Session): Promise<void> {
    const { cluster, clock, log, nodeDownAfterMs } = this.#parts;
    const { nodeId, presence, facts } = hello;
    const newcomer = { socket, presence, address: facts.address };
    this.#claimants.set(session, newcomer);
    const holding = this.#sessionsByNode.get(nodeId);
    const holder = holding && this.#claimants.get(holding);
    if (!holder || !this.#admission.hasCredentialOfNode(hello)) return;
    const copy = await findCopy(holder, newcomer, clock, Math.min(rivalPatienceMs, nodeDownAfterMs));
    if (!copy) return;
    const nodeName = copy === holder ? facts.name : this.#nameOf(nodeId);
    copy.socket.sendFrame({ type: 'copy', nodeName, isSameHost: holder.presence?.boot === presence?.boot });
    log.warn({ node: nodeName, address: copy.address }, "Turned away an agent with a copy of a node's data directory");
    // The copy is turned away even when there is no room to note it.
    cluster.execute((transaction) => recordCopy(transaction, nodeId, copy.address)).catch(() => {});
    const refusal = new RoostError('forbidden', `Another agent is the node ${JSON.stringify(nodeName)}.`);
    if (copy === newcomer) throw refusal;
    holding.close(refusal);
  }

  #attach(nodeId: string, session: Session): void {
    // The node is ready now even if its socket closed meanwhile, so its silence must count.
    this.#heartbeats.hear(nodeId);
    this.#outage.noteReturn(nodeId);
    if (!this.#sessions.has(session)) return;
    this.#hangUp(nodeId, 'Another connection has taken over this node.');
    this.#sessionsByNode.set(nodeId, session);
    this.#parts.log.info({ node: this.#nameOf(nodeId) }, 'A node has connected');
  }

  #detach(nodeId: string | undefined, session: Session): void {
    this.#sessions.delete(session);
    if (nodeId === undefined) return;
    this.#sessionsByNode.delete(nodeId);
    session.streams.failAll(this.#unreachable(nodeId, 'has disconnected'));
    this.#parts.log.info({ node: this.#nameOf(nodeId) }, 'A node has disconnected');
  }

  /** Nobody may be there to answer a polite close. */
  #hangUp(nodeId: string, why: string): void {
    const session = this.#sessionsByNode.get(nodeId);
    session?.close(new RoostError('unavailable', why));
    if (session) this.#claimants.get(session)?.socket.terminate();
  }

  #noteSilence(nodeIds: readonly string[]): void {
    const silentIds: string[] = [];
    for (const nodeId of nodeIds) {
      const session = this.#sessionsByNode.get(nodeId);
      const node = this.#parts.cluster.state.node(nodeId);
      if (session?.isHeldUp || mayBeSilent(node, this.#parts.clock.nowMs())) this.#heartbeats.hear(nodeId);
      else if (node) {
        silentIds.push(nodeId);
        session?.streams.failAll(this.#unreachable(nodeId, 'has fallen silent'));
        this.#hangUp(nodeId, 'The server has not heard from this agent for too long.');
      }
    }
    if (silentIds.length > 0) this.#outage.noteSilence(silentIds);
  }

  #markAwaited(nodeIds: readonly string[], forMs: number | undefined): void {
    const nodes = nodeIds.map((nodeId) => this.#nameOf(nodeId));
    this.#parts.log.warn({ nodes, forMs }, 'Most nodes have fallen silent together, so their work waits for them');
    this.#mark([], (transaction) => awaitNodes(transaction, nodeIds, forMs));
  }

  #markDown(nodeIds: readonly string[]): void {
    for (const nodeId of nodeIds) this.#parts.log.warn({ node: this.#nameOf(nodeId) }, 'A node is down');
    this.#mark(nodeIds, (transaction) => {
      for (const nodeId of nodeIds) settleNode(transaction, nodeId, 'down');
    });
  }

  /** If that fails, these nodes are looked at again after another silence. */
  #mark(retriedIds: readonly string[], command: (transaction: Transaction) => void): void {
    this.#parts.cluster.execute(command).catch((error) => {
      this.#parts.log.error({ reason: messageOf(error) }, 'Could not record that nodes are silent');
      for (const nodeId of retriedIds) this.#heartbeats.hear(nodeId);
    });
  }

  readonly #onCommit = (index: number, changes: readonly Applied[]): void => {
    this.#routing.note(index, changes);
    this.#answering.note(index, changes);
    for (const { table, key, before, value } of changes) {
      if (table !== 'nodes') continue;
      this.#admission.update(before, value);
      if (value) continue;
      this.#sessionsByNode.get(key)?.close(purged());
      this.#outage.forget(key);
    }
    if (changes.some(({ table }) => table === 'servers')) {
      for (const session of this.#sessionsByNode.values()) session.sendServers();
    }
    for (const nodeId of nodesConcernedBy(this.#parts.cluster.state, changes)) {
      this.#sessionsByNode.get(nodeId)?.sendDesiredSet();
    }
  };

  readonly #startOver = (): void => {
    const nodes = [...this.#parts.cluster.state.table('nodes').values()];
    const reloaded = new RoostError('unavailable', 'The server has loaded its state again, and must hear yours again.');
    for (const session of this.#sessions) session.close(reloaded);
    this.#routing.startOver();
    this.#admission.reset(nodes);
    this.#heartbeats.startOver(this.#readyIds());
    this.#outage.startOver();
  };

  #readyIds(): string[] {
    const nodes = [...this.#parts.cluster.state.table('nodes').values()];
    return nodes.filter(({ status }) => status === 'ready').map(({ id }) => id);
  }

  #liveSession(nodeId: string): Session | undefined {
    return this.#parts.cluster.state.node(nodeId)?.status === 'ready' ? this.#sessionsByNode.get(nodeId) : undefined;
  }

  #nameOf(nodeId: string): string {
    return this.#parts.cluster.state.node(nodeId)?.name ?? nodeId;
  }

  #unreachable(nodeId: string, clause: string): RoostError {
    return new RoostError('unavailable', `Node ${JSON.stringify(this.#nameOf(nodeId))} ${clause}.`, {
      hint: 'Check that its agent is running and can reach the server, then try again.',
    });
  }
}
