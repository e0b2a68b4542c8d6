import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Clock } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { maxAgentFrameBytes, type StreamRequest } from '@roost/shared/protocol';
import { WebSocketServer } from 'ws';
import type { Cluster } from '../cluster.ts';
import { setNodeStatus } from '../commands/nodes.ts';
import { refuse } from '../listener/refuse.ts';
import { Answering } from '../lookups/answering.ts';
import type { Applied } from '../state/changes.ts';
import { nodesConcernedBy } from '../state/desired-set.ts';
import type { Keyring } from '../variables/keyring.ts';
import { Admission, type Caller, purged } from './admission.ts';
import { AgentSocket } from './agent-socket.ts';
import { Heartbeats } from './heartbeats.ts';
import { overtakeStamp } from './overtake-stamp.ts';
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

/** The agents' sockets: who may connect, which node is on which, and which nodes have fallen silent. */
export class Gateway {
  readonly #parts: GatewayParts;
  readonly #admission: Admission;
  readonly #heartbeats: Heartbeats;
  readonly #routing: Routing;
  readonly #answering: Answering;
  readonly #sessions = new Set<Session>();
  readonly #sessionsByNode = new Map<string, Session>();
  readonly #sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: maxAgentFrameBytes,
    WebSocket: AgentSocket,
  });

  constructor(parts: GatewayParts) {
    this.#parts = parts;
    this.#admission = new Admission(parts.isDev);
    this.#heartbeats = new Heartbeats(parts.clock, parts.nodeDownAfterMs, (nodeIds) => this.#markDown(nodeIds));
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
    for (const session of this.#sessions)
      session.close(new RoostError('unavailable', 'The server has stopped leading.'));
  }

  #accept(socket: AgentSocket, caller: Caller): void {
    const session: Session = new Session(socket, {
      ...this.#parts,
      routing: this.#routing,
      answering: this.#answering,
      admit: (transaction, hello) => {
        this.#admission.admit(transaction, caller, hello);
        overtakeStamp(transaction, hello, this.#parts.log);
      },
      onRegistered: (nodeId) => this.#attach(nodeId, session),
      onHeard: (nodeId) => this.#hear(nodeId, session),
      onClosed: (nodeId) => this.#detach(nodeId, session),
    });
    this.#sessions.add(session);
  }

  #attach(nodeId: string, session: Session): void {
    // The node is ready now even if its socket closed meanwhile, so its silence must count.
    this.#heartbeats.hear(nodeId);
    if (!this.#sessions.has(session)) return;
    const message =
      'Another connection has taken over this node. Two agents must not use copies of one data directory.';
    this.#sessionsByNode.get(nodeId)?.close(new RoostError('unavailable', message));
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

  #hear(nodeId: string, session: Session): void {
    this.#heartbeats.hear(nodeId);
    if (this.#parts.cluster.state.node(nodeId)?.status !== 'down') return;
    this.#parts.log.info({ node: this.#nameOf(nodeId) }, 'A node is back');
    session.execute((transaction) => setNodeStatus(transaction, nodeId, 'ready'));
  }

  #markDown(silentIds: readonly string[]): void {
    const { cluster, log } = this.#parts;
    const nodeIds: string[] = [];
    for (const nodeId of silentIds) {
      const session = this.#sessionsByNode.get(nodeId);
      if (session?.isHeldUp) this.#heartbeats.hear(nodeId);
      else if (cluster.state.node(nodeId)) {
        nodeIds.push(nodeId);
        session?.streams.failAll(this.#unreachable(nodeId, 'has fallen silent'));
        log.warn({ node: this.#nameOf(nodeId) }, 'A node is down');
      }
    }
    const marked = cluster.execute((transaction) => {
      for (const nodeId of nodeIds) setNodeStatus(transaction, nodeId, 'down');
    });
    marked.catch((error) => {
      log.error({ reason: messageOf(error) }, 'Could not mark nodes down; trying again after another silence');
      for (const nodeId of nodeIds) this.#heartbeats.hear(nodeId);
    });
  }

  readonly #onCommit = (index: number, changes: readonly Applied[]): void => {
    this.#routing.note(index, changes);
    this.#answering.note(index, changes);
    for (const { table, key, before, value } of changes) {
      if (table !== 'nodes') continue;
      this.#admission.update(before, value);
      if (!value) this.#sessionsByNode.get(key)?.close(purged());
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
    this.#heartbeats.startOver(nodes.filter(({ status }) => status === 'ready').map(({ id }) => id));
  };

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
