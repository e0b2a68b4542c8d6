import type { IncomingMessage, RequestListener } from 'node:http';
import type { Duplex } from 'node:stream';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { RoostError } from '@roost/shared/errors';
import { inTurn } from '@roost/shared/in-turn';
import type { Hono } from 'hono';
import { createApi } from '../api/app.ts';
import { respond } from '../api/respond.ts';
import type { ApiParts } from '../api/route.ts';
import { refuse } from '../listener/refuse.ts';
import type { Lead, Leadership, ReplicaView } from '../servers/leadership.ts';
import type { Seat } from '../servers/seat.ts';
import { execTargetOf, hasForeignOrigin } from './exec-target.ts';
import { Forwarder } from './forwarder.ts';
import { acknowledge, isRead, isRelayed, notLeaderStatus } from './handshake.ts';
import { Hold, noLeader, outcomeUnknown } from './hold.ts';
import { replicaParts } from './replica-parts.ts';
import { tunnel } from './tunnel.ts';
import { isForInstall, isForUi, whoAnswers } from './who-answers.ts';

export interface FrontParts extends Omit<ApiParts, 'cluster' | 'gateway' | 'freshness'> {
  readonly leadership: Leadership & Pick<Seat, 'seeThrough'>;
}

/** What a server's listener hands its requests to. Any server answers any of them: by itself, or through the leader. */
export class Front {
  readonly #parts: FrontParts;
  readonly #forwarder: Forwarder;
  readonly #leadApis = new WeakMap<Lead, Hono>();
  #local: { readonly replica: ReplicaView | undefined; readonly api: Hono } | undefined;

  constructor(parts: FrontParts) {
    this.#parts = parts;
    this.#forwarder = new Forwarder(parts.leadership, parts.clock);
  }

  /** For the listener's 'request' event. */
  readonly request: RequestListener = inTurn(
    getRequestListener((request, bindings) =>
      // The listener speaks only HTTP/1.1.
      this.#answer(request, bindings as HttpBindings),
    ),
  );

  /** For the listener's 'upgrade' event. */
  readonly upgrade = (request: IncomingMessage, socket: Duplex, head: Buffer): void => {
    socket.on('error', () => socket.destroy());
    this.#connect(request, socket, head).catch((error) => socket.destroy(error));
  };

  close(): void {
    this.#forwarder.close();
  }

  async #answer(request: Request, bindings: HttpBindings): Promise<Response> {
    if (isForUi(request)) return (await import('../ui/files.ts')).serveUi(request);
    if (isForInstall(request)) return (await import('../install/downloads.ts')).serveInstall(request, this.#parts);
    const { leadership, clock } = this.#parts;
    const hold = new Hold(leadership, clock);
    // A change whose caller has given up waiting is not made behind their back.
    while (!bindings.outgoing.destroyed) {
      const { leader } = leadership;
      if (leader.kind === 'self') {
        const asking = this.#askLead(leader.lead, request, bindings);
        const response = await (isRead(request) ? asking : leadership.seeThrough(asking));
        if (response) return response;
        hold.startOver();
        continue;
      }
      // One hop at most, so two servers that each take the other for the leader pass nothing back and forth.
      if (isRelayed(bindings.incoming)) return new Response(null, { status: notLeaderStatus });
      const who = whoAnswers(request, leadership.replica !== undefined);
      if (who === 'this-server' || (who === 'leader-if-any' && (leader.kind === 'nobody' || hold.isOver))) {
        return this.#localApi().fetch(request, bindings);
      }
      if (hold.isOver) return this.#fail(request, noLeader(leader));
      const fate = leader.kind === 'other' ? await this.#forwarder.forward(leader, bindings, hold.leftMs) : 'unsent';
      if (fate === 'answered' || request.signal.aborted) return RESPONSE_ALREADY_SENT;
      if (fate === 'lost' && !isRead(request)) return this.#fail(request, outcomeUnknown());
      if (fate === 'lost') hold.startOver();
      await hold.pauseAfter(leader);
    }
    return RESPONSE_ALREADY_SENT;
  }

  /** Gives nothing when the term ends under a blocking query or fails a read, which must then go to the next leader. */
  async #askLead(lead: Lead, request: Request, bindings: HttpBindings): Promise<Response | undefined> {
    const api = this.#apiOf(lead);
    if (isRelayed(bindings.incoming) && !(await acknowledge(bindings))) return RESPONSE_ALREADY_SENT;
    if (request.method !== 'GET') return api.fetch(request, bindings);

    const { leadership } = this.#parts;
    const leads = (): boolean => leadership.leader.kind === 'self' && leadership.leader.lead === lead;
    if (!/[?&]index=/.test(request.url)) {
      const response = await api.fetch(request, bindings);
      return response.status === 503 && !leads() ? undefined : response;
    }
    const waiting = new AbortController();
    const stopListening = leadership.onChange(() => leads() || waiting.abort());
    request.signal.addEventListener('abort', () => waiting.abort());
    try {
      const { url, headers } = request;
      const response = await api.fetch(new Request(url, { headers, signal: waiting.signal }), bindings);
      return leads() ? response : undefined;
    } finally {
      stopListening();
    }
  }

  async #connect(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const { leadership, clock } = this.#parts;
    const hold = new Hold(leadership, clock);
    const allocationId = execTargetOf(request);
    if (allocationId !== undefined && hasForeignOrigin(request)) {
      return refuse(socket, 403, 'Permission denied: a page from another origin may not run commands.');
    }
    while (!socket.destroyed) {
      const { leader } = leadership;
      if (leader.kind === 'self' && allocationId !== undefined) {
        const { serveExecSocket } = await import('../api/exec-socket.ts');
        return serveExecSocket(this.#partsOf(leader.lead), allocationId, { request, socket, head });
      }
      if (leader.kind === 'self') return leader.lead.gateway.upgrade(request, socket, head);
      if (isRelayed(request)) return refuse(socket, notLeaderStatus, 'This server does not lead.');
      if (hold.isOver) return refuse(socket, 503, noLeader(leader).message);
      const caller = { request, socket, head };
      if (leader.kind === 'other' && (await tunnel(this.#parts, leader, caller, hold.leftMs))) return;
      await hold.pauseAfter(leader);
    }
  }

  #apiOf(lead: Lead): Hono {
    const api = this.#leadApis.get(lead) ?? createApi(this.#partsOf(lead));
    this.#leadApis.set(lead, api);
    return api;
  }

  #partsOf({ cluster, gateway }: Lead): ApiParts {
    return { ...this.#parts, cluster, gateway };
  }

  #localApi(): Hono {
    const { leadership, clock } = this.#parts;
    const { replica } = leadership;
    if (!this.#local || this.#local.replica !== replica) {
      this.#local = { replica, api: createApi({ ...this.#parts, ...replicaParts(leadership, clock) }) };
    }
    return this.#local.api;
  }

  #fail(request: Request, error: RoostError): Response {
    return respond(request, { kind: 'error', error }, this.#parts.log);
  }
}
