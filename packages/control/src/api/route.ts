import type { Clock } from '@roost/shared/clock';
import type { Logger } from '@roost/shared/log';
import type { StreamRequest } from '@roost/shared/protocol';
import type { Caller } from '../access/caller.ts';
import type { AccessLevel } from '../access/levels.ts';
import type { ServerSet } from '../autopilot/server-set.ts';
import type { Cluster } from '../cluster.ts';
import type { ReplicaView } from '../servers/leadership.ts';
import type { Keyring } from '../variables/keyring.ts';
import type { Watcher } from './blocking/watcher.ts';
import type { Pace } from './held-answers.ts';
import type { Query } from './query.ts';

export interface Route {
  /** A PUT route also answers POST. */
  readonly method: 'GET' | 'PUT' | 'DELETE';
  /** At most one parameter: `:id`, or `:job` or `:path`, which may have slashes in them. */
  readonly path: string;
  /** What a token must be good for. route-scope.ts says in which namespace. */
  readonly access: 'public' | AccessLevel;
  readonly summary: string;
  handle(call: Call): Promise<Reply>;
}

export const reading = { method: 'GET', access: 'read' } as const;
export const writing = { method: 'PUT', access: 'write' } as const;

export interface ApiParts {
  /** On a server that does not lead, its replica, which refuses every change. */
  readonly cluster: Pick<Cluster, 'state' | 'read' | 'preview' | 'execute' | 'replace'> & Pick<ReplicaView, 'on'>;
  /** Absent on the leader. */
  freshness?(): Freshness;
  readonly servers: ServerSet;
  readonly keyFiles: KeyFiles;
  readonly gateway: {
    openStream(
      nodeId: string,
      request: StreamRequest,
      signal: AbortSignal,
      input?: AsyncIterable<Uint8Array>,
    ): AsyncIterable<Uint8Array>;
    isConnected(nodeId: string): boolean;
  };
  readonly clock: Clock;
  readonly log: Logger;
  readonly keyring: Keyring;
  readonly self: {
    readonly name: string;
    readonly address: string;
    readonly port: number;
    readonly datacenter: string;
    readonly zone?: string;
  };
  readonly access: { readonly isDev: true } | { readonly isDev: false; isAdmin(token: string): boolean };
}

/** How far an answer from a replica can be trusted. */
export interface Freshness {
  readonly hasLeader: boolean;
  readonly lastContactMs: number;
}

/** The secrets in this server's data directory, which a snapshot carries. */
export interface KeyFiles {
  readonly dataDir: string;
  /** Makes the running server take up a replaced CA and agents' token, as a restart would. See `Listener.present`. */
  reload(): Promise<void>;
}

/** One request that has been let in, and what a handler may use to answer it. */
export interface Call extends ApiParts {
  readonly watcher: Watcher;
  readonly caller: Caller;
  readonly request: Request;
  /** The path's parameter, decoded. */
  readonly id: string;
  readonly query: Query;
  /** Closes the connection once what was written has left, without finishing the response. */
  hangUp(): void;
  /** Runs this once the response has ended or its connection closed. */
  whenOver(callback: () => void): void;
  readonly pace: Pace;
}

export type Reply =
  | {
      readonly kind: 'json';
      readonly body: unknown;
      readonly index?: number;
      readonly nextToken?: string;
      /** For a body that has no field for them. */
      readonly warnings?: string;
      /** A refusal whose body is what is in the way. */
      readonly isConflict?: boolean;
    }
  /** A read that failed still has an index, so that a client can wait for the thing to appear. */
  | { readonly kind: 'error'; readonly error: unknown; readonly index?: number }
  | {
      readonly kind: 'stream';
      readonly body: ReadableStream<Uint8Array>;
      readonly contentType: string;
      readonly headers?: Readonly<Record<string, string>>;
    };

export function json(body: unknown, index?: number): Reply {
  return { kind: 'json', body, index };
}
