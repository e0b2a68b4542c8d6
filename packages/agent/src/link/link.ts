import type { AllocationReport } from '@roost/shared/allocation';
import { sleep } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { HostReport } from '@roost/shared/host-update';
import type { JoinToken } from '@roost/shared/join-token';
import { fetchCa } from '@roost/shared/pinned-ca';
import { formatServerAddress, parseServerAddress } from '@roost/shared/server-address';
import type { WebSocket } from 'ws';
import type { ServerAccess } from '../runner/context.ts';
import type { NodeRunner } from '../runner/node-runner.ts';
import { CopyFound } from './copy-found.ts';
import { dial } from './dial.ts';
import { firstToAnswer } from './first-to-answer.ts';
import { longestRedialMs, redialDelayMs } from './redial.ts';
import { type AgentParts, Session } from './session.ts';

export interface LinkOptions extends AgentParts {
  readonly servers: readonly URL[];
  readonly token: JoinToken | undefined;
  readonly runner: Pick<NodeRunner, 'apply' | 'setConnected' | 'logs' | 'stamp'>;
  /** From 0 up to 1. */
  readonly random?: () => number;
}

interface Opened {
  readonly server: URL;
  readonly caPem: string | undefined;
  readonly socket: WebSocket;
}

const unreachableHint =
  'If the server has a new address, start this agent with --server NEW_ADDRESS. It needs no token, and keeps its tasks.';

/** Keeps one socket open to one of the servers, for as long as the agent runs. */
export class Link {
  readonly connected: Promise<void>;
  readonly failed: Promise<never>;
  /** The one that has welcomed this agent, while it is connected. */
  server: ServerAccess | undefined;
  readonly #options: LinkOptions;
  readonly #closing = new AbortController();
  #onConnected!: () => void;
  #onFailed!: (error: unknown) => void;
  #isFresh = true;
  #running: Promise<void> | undefined;
  #session: Session | undefined;
  #reports: readonly AllocationReport[] = [];
  #hostReport: HostReport | undefined;
  readonly #lastComplaints = new Map<string, string>();
  /** The origin of the server that was lost last, which is the least likely to answer. */
  #lostOrigin: string | undefined;

  constructor(options: LinkOptions) {
    this.#options = options;
    this.connected = new Promise((resolve) => {
      this.#onConnected = resolve;
    });
    this.failed = new Promise((_, reject) => {
      this.#onFailed = reject;
    });
    // The caller may not be listening yet, and an unhandled rejection would end the process.
    this.failed.catch(() => {});
  }

  open(): void {
    this.#running = this.#stayConnected().catch((error: unknown) => {
      if (!this.#closing.signal.aborted) this.#onFailed(error);
    });
  }

  report(reports: readonly AllocationReport[]): void {
    this.#reports = reports;
    this.#session?.sendReports();
  }

  reportHost(report: HostReport): void {
    this.#hostReport = report;
    this.#session?.sendHostReport();
  }

  sendFacts(): void {
    this.#session?.sendFacts();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#running;
  }

  async #stayConnected(): Promise<void> {
    const { clock, identity, random = Math.random } = this.#options;
    const { signal } = this.#closing;
    for (let round = 0; ; round++) {
      const { opened, failures } = await firstToAnswer(this.#servers(), this.#open, clock, signal);
      if (opened) {
        failures.set(opened.server, await this.#converse(opened));
        this.#lostOrigin = opened.server.origin;
      }
      signal.throwIfAborted();
      for (const [server, error] of failures) {
        if (error instanceof CopyFound) throw error;
        const isRefusal = error instanceof RoostError && error.code !== 'unavailable';
        if (isRefusal && !identity.current().membership) throw error;
        this.#complain(server, error);
      }
      // A server that welcomes us and hangs up at once must not be met with a tight loop.
      if (this.#session && this.#session.welcomedForMs > longestRedialMs) round = 0;
      this.#session = undefined;
      await sleep(clock, redialDelayMs(round, random()), signal);
    }
  }

  /** The configured servers come first, since a learned address may be one that this site cannot reach. */
  #servers(): URL[] {
    const { servers, identity } = this.#options;
    const learned = (identity.current().membership?.learnedServers ?? []).map((url) => new URL(url));
    const all = [...new Map([...servers, ...learned].map((server) => [server.origin, server])).values()];
    const rankOf = ({ origin }: URL): number => (origin === this.#lostOrigin ? 1 : 0);
    return all.sort((a, b) => rankOf(a) - rankOf(b));
  }

  readonly #open = async (server: URL, signal: AbortSignal): Promise<Opened> => {
    const caPem = await this.#trustedCa(server, signal);
    return { server, caPem, socket: await this.#authenticate(server, caPem, signal) };
  };

  /** Resolves with what ended the conversation. */
  async #converse({ server, caPem, socket }: Opened): Promise<Error> {
    const { identity, servers, runner, facts, log } = this.#options;
    let isWelcomed = false;
    this.#session = new Session(socket, {
      ...this.#options,
      isFresh: this.#isFresh,
      reports: () => this.#reports,
      hostReport: () => this.#hostReport,
      onWelcome: async (clusterId) => {
        const learnedServers = identity.current().membership?.learnedServers;
        const configured = servers.map(formatServerAddress);
        await identity.join({ clusterId, caPem, servers: configured, learnedServers, address: facts().address });
        log.info({ nodeId: identity.current().nodeId }, `Connected to ${server.origin}`);
        isWelcomed = true;
        this.#isFresh = false;
        this.server = { url: server, caPem };
        this.#lastComplaints.clear();
        runner.setConnected(true);
        this.#onConnected();
      },
      onServers: (urls) => this.#learn(urls),
    });
    const hangUp = (): void => socket.terminate();
    this.#closing.signal.addEventListener('abort', hangUp);
    if (this.#closing.signal.aborted) hangUp();
    const ending = await this.#session.ended;
    this.server = undefined;
    this.#closing.signal.removeEventListener('abort', hangUp);
    if (isWelcomed && !this.#closing.signal.aborted) runner.setConnected(false);
    return ending;
  }

  async #learn(urls: readonly string[]): Promise<void> {
    const { identity } = this.#options;
    const { membership } = identity.current();
    if (!membership) return;
    const usesTls = membership.caPem !== undefined;
    const learnedServers = urls.map((url) => formatServerAddress(parseServerAddress(url, usesTls)));
    await identity.join({ ...membership, learnedServers });
  }

  async #trustedCa(server: URL, signal: AbortSignal): Promise<string | undefined> {
    const { identity, token } = this.#options;
    if (server.protocol === 'http:') return undefined;
    return identity.current().membership?.caPem ?? fetchCa(server, token?.caFingerprint ?? '', signal);
  }

  async #authenticate(server: URL, caPem: string | undefined, signal: AbortSignal): Promise<WebSocket> {
    const { identity, token } = this.#options;
    const { credential, membership } = identity.current();
    const dialWith = (bearer: string): Promise<WebSocket> => dial(server, caPem, bearer, signal);
    if (!token) return dialWith(credential);
    if (!membership) return dialWith(token.secret);
    return dialWith(credential).catch((error: unknown) => {
      // The server has forgotten this node: it was purged, or the server was restored from an older backup.
      if (error instanceof RoostError && error.code === 'unauthenticated') return dialWith(token.secret);
      throw error;
    });
  }

  /** Says each thing once, since an edge site may be cut off for weeks. */
  #complain(server: URL, error: unknown): void {
    const { log } = this.#options;
    const problem = messageOf(error);
    const hint = error instanceof RoostError ? error.hint : unreachableHint;
    const level = problem === this.#lastComplaints.get(server.origin) ? 'debug' : 'warn';
    this.#lastComplaints.set(server.origin, problem);
    log[level]({ hint }, `Not connected to ${server.origin}, and trying again; tasks keep running: ${problem}`);
  }
}
