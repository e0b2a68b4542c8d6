import { randomUUID } from 'node:crypto';
import type { SecureContext } from 'node:tls';
import { afterReading } from '@roost/agent/link/deadline';
import { longestRedialMs, redialDelayMs } from '@roost/agent/link/redial';
import type { Assignment } from '@roost/shared/allocation';
import { systemClock } from '@roost/shared/clock';
import type { NodeFacts } from '@roost/shared/node';
import {
  type AgentFrame,
  agentSocketPath,
  type DesiredSet,
  protocolVersion,
  type ServerFrame,
} from '@roost/shared/protocol';
import { streamKinds } from '@roost/shared/stream-requests';
import { WebSocket } from 'ws';
import { factsOf, reportAt, type Stage } from './host.ts';

/** What all the stand-ins share, and count together. */
export interface Company {
  readonly url: string;
  readonly secureContext: SecureContext;
  readonly joinSecret: string;
  /** What the server has refused, other than for being busy. */
  readonly objections: string[];
  readonly tally: Record<'connected' | 'healthy' | 'assigned' | 'stopped' | 'reports' | 'lostSockets', number>;
}

interface Work {
  assignment: Assignment;
  stage: Stage;
  readonly receivedAtMs: number;
  next?: NodeJS.Timeout;
}

/** The real agent's. */
const deadlinesMs = { dial: 10_000, welcome: 20_000 };

/** An agent that runs nothing, and otherwise behaves on its socket as the real one: reports, pings and redialling. */
export class StandIn {
  readonly nodeId = randomUUID();
  readonly work = new Map<string, Work>();
  readonly #company: Company;
  readonly #facts: NodeFacts;
  readonly #credential = randomUUID();
  readonly #presence = { runId: randomUUID(), boot: randomUUID(), moves: 0 };
  readonly #unsent = new Set<Work>();
  #socket: WebSocket | undefined;
  #set: Pick<DesiredSet, 'stamp' | 'stopping'> | undefined;
  #welcomedAtMs: number | undefined;
  #isClosed = false;

  constructor(company: Company, index: number) {
    this.#company = company;
    this.#facts = factsOf(index);
  }

  dial(round = 0): void {
    if (this.#isClosed) return;
    const { url, secureContext, joinSecret, tally } = this.#company;
    const headers = { authorization: `Bearer ${this.#set ? this.#credential : joinSecret}` };
    const options = { secureContext, headers, handshakeTimeout: deadlinesMs.dial, perMessageDeflate: false };
    const socket = new WebSocket(`${url}${agentSocketPath}`, options);
    this.#socket = socket;
    let pings: NodeJS.Timeout | undefined;
    let cancelDeadline: (() => void) | undefined;
    const expectWithin = (delayMs: number): void => {
      cancelDeadline ??= afterReading(systemClock, delayMs, () => socket.terminate());
    };
    const hear = (): void => {
      cancelDeadline?.();
      cancelDeadline = undefined;
    };
    socket.on('error', () => {}).on('pong', hear);
    socket.on('open', () => {
      expectWithin(deadlinesMs.welcome);
      this.#sayHello();
    });
    socket.on('message', (data) => {
      const frame: ServerFrame = JSON.parse(String(data));
      if (frame.type === 'error' && frame.code !== 'unavailable') this.#company.objections.push(frame.message);
      if (frame.type === 'desired') this.#follow(frame.set);
      if (frame.type !== 'welcome') return;
      hear();
      pings = setInterval(() => {
        socket.ping();
        expectWithin(frame.pingIntervalMs);
      }, frame.pingIntervalMs);
      this.#welcomedAtMs = performance.now();
      tally.connected += 1;
      for (const work of this.work.values()) this.#unsent.add(work);
      this.#sendReports();
    });
    socket.on('close', () => {
      hear();
      clearInterval(pings);
      const hasLasted = performance.now() - (this.#welcomedAtMs ?? Infinity) > longestRedialMs;
      if (this.#welcomedAtMs !== undefined) {
        tally.connected -= 1;
        tally.lostSockets += 1;
      }
      this.#welcomedAtMs = undefined;
      const attempt = hasLasted ? 0 : round;
      setTimeout(() => this.dial(attempt + 1), redialDelayMs(attempt, Math.random())).unref();
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#socket?.terminate();
  }

  #sayHello(): void {
    const stamp = this.#set?.stamp;
    this.#send({
      type: 'hello',
      protocol: protocolVersion,
      nodeId: this.nodeId,
      credential: this.#credential,
      clusterId: stamp?.clusterId,
      stamp,
      learnsServers: true,
      streamKinds,
      presence: this.#presence,
      isFresh: !stamp,
      facts: this.#facts,
    });
  }

  #follow({ stamp, assignments, stopping }: DesiredSet): void {
    this.#set = { stamp, stopping };
    for (const assignment of assignments) {
      const known = this.work.get(assignment.id);
      if (known?.stage === 'pulling' || known?.stage === 'prepared') known.assignment = assignment;
      if (known) continue;
      const work: Work = { assignment, stage: 'pulling', receivedAtMs: Date.now() };
      this.work.set(assignment.id, work);
      this.#company.tally.assigned += 1;
      this.#enter(work, 'pulling');
    }
    for (const work of stopping.flatMap((id) => this.work.get(id) ?? [])) {
      if (work.stage === 'killing' || work.stage === 'complete') continue;
      this.#company.tally.stopped += 1;
      this.#enter(work, 'killing');
    }
    this.#startWhatMay();
  }

  #startWhatMay(): void {
    for (const work of this.work.values()) {
      const { intent, startAfter } = work.assignment;
      const isClear = startAfter.every((id) => (this.work.get(id)?.stage ?? 'complete') === 'complete');
      if (work.stage === 'prepared' && intent === 'run' && isClear) this.#enter(work, 'started');
    }
  }

  /** Times vary from node to node, so that a rollout's reports come as a stream and not in waves. */
  #enter(work: Work, stage: Stage): void {
    this.#company.tally.healthy += Number(stage === 'healthy') - Number(work.stage === 'healthy');
    work.stage = stage;
    if (this.#unsent.size === 0) setImmediate(() => this.#sendReports());
    this.#unsent.add(work);
    clearTimeout(work.next);
    const then = (next: Stage, delayMs: number): void => {
      work.next = setTimeout(() => this.#enter(work, next), delayMs).unref();
    };
    if (stage === 'pulling') then('prepared', 100 + Math.random() * 800);
    else if (stage === 'started') then('passing', 100 + Math.random() * 200);
    else if (stage === 'passing') then('healthy', work.assignment.group.update.minHealthyTimeMs);
    else if (stage === 'killing') then('complete', 50 + Math.random() * 100);
    else this.#startWhatMay();
  }

  #sendReports(): void {
    const reports = [...this.#unsent].map(({ stage, assignment, receivedAtMs }) =>
      reportAt(stage, assignment, this.#facts.address, receivedAtMs),
    );
    this.#unsent.clear();
    if (this.#welcomedAtMs === undefined || reports.length === 0) return;
    this.#company.tally.reports += reports.length;
    this.#send({ type: 'reports', reports });
  }

  #send(frame: AgentFrame): void {
    this.#socket?.send(JSON.stringify(frame));
  }
}
