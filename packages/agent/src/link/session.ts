import type { AllocationReport } from '@roost/shared/allocation';
import type { Clock } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { HostReport } from '@roost/shared/host-update';
import type { Logger } from '@roost/shared/log';
import type { NodeFacts } from '@roost/shared/node';
import { type AgentFrame, isOlder, parseServerFrame, protocolVersion, type ServerFrame } from '@roost/shared/protocol';
import { streamKinds } from '@roost/shared/stream-requests';
import type { WebSocket } from 'ws';
import type { HostOrders } from '../host/host-orders.ts';
import type { OpenLookups } from '../lookups/open-lookups.ts';
import type { Router } from '../network/router.ts';
import type { NodeRunner } from '../runner/node-runner.ts';
import type { IdentityFile } from '../state/identity.ts';
import type { Upgrades } from '../upgrades/contract.ts';
import { CopyFound } from './copy-found.ts';
import { afterReading } from './deadline.ts';
import { inFrames } from './report-frames.ts';
import { type ServeRequest, Streams } from './streams.ts';

/** What every session of one agent works with. */
export interface AgentParts {
  readonly identity: IdentityFile;
  readonly runner: Pick<NodeRunner, 'apply' | 'logs' | 'stamp'>;
  readonly serveRequest: ServeRequest;
  readonly router: Pick<Router, 'apply'>;
  readonly lookups?: Pick<OpenLookups, 'connect' | 'disconnect' | 'receive'>;
  readonly hostOrders: Pick<HostOrders, 'follow'>;
  readonly upgrades?: Pick<Upgrades, 'follow'>;
  readonly clock: Clock;
  readonly log: Logger;
  facts(): NodeFacts;
}

export interface SessionOptions extends AgentParts {
  /** No server has welcomed this agent since it started. */
  readonly isFresh: boolean;
  reports(): readonly AllocationReport[];
  hostReport(): HostReport | undefined;
  /** No later frame is acted on until this resolves. */
  onWelcome(clusterId: string): Promise<void>;
  onServers(urls: readonly string[]): Promise<void>;
}

const welcomeDeadlineMs = 20_000;
const leastPingIntervalMs = 20;
/** A short ping interval must not make a busy server look dead. */
const leastPongDeadlineMs = 5000;

/** The conversation on one socket, from the hello until it closes. */
export class Session {
  /** Resolves with what ended it. */
  readonly ended: Promise<Error>;
  readonly #socket: WebSocket;
  readonly #options: SessionOptions;
  readonly #streams: Streams;
  #handling = Promise.resolve();
  #ending: Error | undefined;
  #welcomedAtMs: number | undefined;
  /** Finite once there is another server to turn to. */
  #longestPongDeadlineMs = Infinity;
  #sentFacts: string;
  #sentReports = new Map<string, string>();
  #isSendingReports = false;
  #cancelPing: (() => void) | undefined;
  #cancelDeadline: (() => void) | undefined;

  constructor(socket: WebSocket, options: SessionOptions) {
    this.#socket = socket;
    this.#options = options;
    this.#streams = new Streams(options, (frame) => this.#send(frame));
    socket.on('message', (data, isBinary) => {
      this.#handling = this.#handling.then(() => this.#receive(isBinary ? undefined : data.toString()));
    });
    socket.on('pong', () => this.#clearDeadline());
    socket.on('error', (error) => this.#end(error));
    this.ended = new Promise((resolve) => socket.on('close', (_, reason) => resolve(this.#finish(reason.toString()))));
    socket.resume();

    const { nodeId, credential, membership } = options.identity.current();
    const facts = options.facts();
    this.#sentFacts = JSON.stringify(facts);
    this.#send({
      type: 'hello',
      protocol: protocolVersion,
      nodeId,
      credential,
      clusterId: membership?.clusterId,
      stamp: options.runner.stamp,
      learnsServers: true,
      streamKinds,
      presence: options.identity.presence,
      isFresh: options.isFresh,
      facts,
    });
    this.#setDeadline(welcomeDeadlineMs, 'the server did not answer the hello');
  }

  get welcomedForMs(): number {
    return this.#welcomedAtMs === undefined ? 0 : this.#options.clock.monotonicMs() - this.#welcomedAtMs;
  }

  sendFacts(): void {
    const facts = this.#options.facts();
    if (this.#welcomedAtMs === undefined || JSON.stringify(facts) === this.#sentFacts) return;
    this.#sentFacts = JSON.stringify(facts);
    this.#send({ type: 'facts', facts });
  }

  sendHostReport(): void {
    const report = this.#options.hostReport();
    if (this.#welcomedAtMs !== undefined && report) this.#send({ type: 'host-report', report });
  }

  /** Sends the reports that have changed. While one batch is on its way, later changes gather for the next. */
  sendReports(): void {
    if (this.#welcomedAtMs === undefined || this.#isSendingReports) return;
    const before = this.#sentReports;
    const reports = this.#options.reports();
    this.#sentReports = new Map(reports.map((report) => [report.id, JSON.stringify(report)]));
    const frames = inFrames(reports.filter(({ id }) => before.get(id) !== this.#sentReports.get(id)));
    const last = frames.pop();
    if (!last) return;
    for (const frame of frames) this.#send(frame);
    this.#isSendingReports = true;
    this.#send(last, (error) => {
      this.#isSendingReports = false;
      if (!error) this.sendReports();
    });
  }

  async #receive(text: string | undefined): Promise<void> {
    if (this.#ending) return;
    try {
      if (text === undefined) throw new RoostError('invalid', 'Malformed frame: it is binary, and should be text.');
      await this.#handle(parseServerFrame(text));
    } catch (error) {
      if (!(error instanceof RoostError)) return this.#end(new Error(messageOf(error), { cause: error }));
      this.#options.log.warn(`Ignored a frame from the server. ${error.message}`);
      this.#send({ type: 'error', code: error.code === 'forbidden' ? 'forbidden' : 'invalid', message: error.message });
    }
  }

  async #handle(frame: ServerFrame): Promise<void> {
    if (frame.type === 'welcome') return this.#welcome(frame);
    if (frame.type === 'copy') return this.#end(new CopyFound(frame));
    if (frame.type === 'error') return this.#hearError(frame);
    if (this.#welcomedAtMs === undefined) throw new RoostError('invalid', `A ${frame.type} frame came before welcome.`);
    switch (frame.type) {
      case 'desired': {
        const refusal = this.#refusalOf(frame.set.stamp.clusterId);
        if (refusal) throw refusal;
        const { runner, hostOrders, upgrades } = this.#options;
        const { hostOrder, upgradeOrder, ...set } = frame.set;
        const isStale = runner.stamp !== undefined && isOlder(set.stamp, runner.stamp);
        await runner.apply(set);
        if (isStale) return;
        await hostOrders.follow(hostOrder);
        return upgrades?.follow(upgradeOrder);
      }
      case 'servers':
        this.#longestPongDeadlineMs = frame.urls.length > 1 ? frame.pongDeadlineMs : Infinity;
        return this.#options.onServers(frame.urls);
      case 'answers':
        this.#options.lookups?.receive(frame.answers);
        return this.#send({ type: 'answered', index: frame.index });
      case 'routes':
        // Not awaited, so that a slow firewall holds up no other frame.
        void this.#options.router.apply(frame.routes).then(() => this.#send({ type: 'routed', index: frame.index }));
        return;
      case 'stream-open':
        return this.#streams.open(frame.streamId, frame.request);
      case 'stream-ack':
        return this.#streams.acknowledge(frame.streamId, frame.bytes);
      case 'stream-input':
        return this.#streams.feed(frame.streamId, frame.base64);
      case 'stream-cancel':
        return this.#streams.cancel(frame.streamId);
    }
  }

  async #welcome({ clusterId, protocol, pingIntervalMs }: Extract<ServerFrame, { type: 'welcome' }>): Promise<void> {
    const refusal = this.#refusalOf(clusterId) ?? refusalOfProtocol(protocol);
    if (refusal) {
      const code = refusal.code === 'unsupported' ? 'unsupported' : 'forbidden';
      this.#ending = refusal;
      return this.#send({ type: 'error', code, message: refusal.message }, () => this.#socket.terminate());
    }
    // The server has answered, however long our own disk now takes.
    this.#clearDeadline();
    await this.#options.onWelcome(clusterId);
    this.#welcomedAtMs = this.#options.clock.monotonicMs();
    this.#pingEvery(Math.max(pingIntervalMs, leastPingIntervalMs));
    this.#options.lookups?.connect((frame) => this.#send(frame));
    this.#sentReports.clear();
    this.sendFacts();
    this.sendReports();
    this.sendHostReport();
  }

  #refusalOf(clusterId: string): RoostError | undefined {
    const joined = this.#options.identity.current().membership?.clusterId;
    if (joined === undefined || joined === clusterId) return undefined;
    return new RoostError('forbidden', `This node belongs to cluster ${joined}, not to ${clusterId}.`, {
      hint: 'To move it, stop its tasks and start the agent with a new --data-dir.',
    });
  }

  #hearError({ code, message }: Extract<ServerFrame, { type: 'error' }>): void {
    if (this.#welcomedAtMs !== undefined) this.#options.log.warn({ code }, `The server objects: ${message}`);
    else this.#end(new RoostError(code, `The server refused this agent: ${message}`));
  }

  /** A socket whose far end has vanished takes our pings without complaint, so only a missing pong gives it away. */
  #pingEvery(intervalMs: number): void {
    this.#cancelPing?.();
    this.#cancelPing = this.#options.clock.after(intervalMs, () => {
      this.#socket.ping();
      const deadlineMs = Math.min(Math.max(intervalMs, leastPongDeadlineMs), this.#longestPongDeadlineMs);
      this.#setDeadline(deadlineMs, 'the server has stopped answering pings');
      this.#pingEvery(intervalMs);
    });
  }

  #setDeadline(delayMs: number, problem: string): void {
    this.#cancelDeadline ??= afterReading(this.#options.clock, delayMs, () => this.#end(new Error(problem)));
  }

  #clearDeadline(): void {
    this.#cancelDeadline?.();
    this.#cancelDeadline = undefined;
  }

  #send(frame: AgentFrame, onSent: (error?: Error) => void = () => {}): void {
    this.#socket.send(JSON.stringify(frame), onSent);
  }

  #end(error: Error): void {
    this.#ending ??= error;
    this.#socket.terminate();
  }

  /** Frames that came before the close are still read: the last may say why. */
  async #finish(reason: string): Promise<Error> {
    await this.#handling;
    this.#options.lookups?.disconnect();
    this.#cancelPing?.();
    this.#clearDeadline();
    this.#streams.cancelAll();
    return this.#ending ?? new Error(reason || 'the connection was closed');
  }
}

function refusalOfProtocol(protocol: number): RoostError | undefined {
  if (protocol >= protocolVersion) return undefined;
  return new RoostError('unsupported', `The server speaks protocol ${protocol}, and this agent ${protocolVersion}.`, {
    hint: 'Upgrade the servers before their agents.',
  });
}
