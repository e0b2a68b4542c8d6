import type { IncomingMessage } from 'node:http';
import { RoostError } from '@roost/shared/errors';
import { type AgentFrame, agentSocketPath } from '@roost/shared/protocol';
import { registerNode } from '../commands/nodes.ts';
import { requireRoomFor } from '../commands/quotas.ts';
import { isLoopbackHost } from '../listener/addresses.ts';
import { identityOf } from '../security/identity.ts';
import { bearerIn, hashOf, matchesHash } from '../security/secrets.ts';
import type { Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';

export type Hello = Extract<AgentFrame, { type: 'hello' }>;
export type Caller = { readonly kind: 'joining' } | { readonly kind: 'node'; readonly nodeId: string };

interface Refusal {
  readonly kind: 'refused';
  readonly status: number;
  readonly reason: string;
}

/** Decides who may open a socket, and for which node they may speak. */
export class Admission {
  readonly #isDev: boolean;
  /** Keyed by hash, so the time that a look-up takes tells nothing about a credential. */
  readonly #nodeIdsByCredential = new Map<string, string>();

  constructor(isDev: boolean) {
    this.#isDev = isDev;
  }

  reset(nodes: readonly Node[]): void {
    this.#nodeIdsByCredential.clear();
    for (const node of nodes) this.update(undefined, node);
  }

  update(before: Node | undefined, node: Node | undefined): void {
    if (before) this.#nodeIdsByCredential.delete(before.credentialHash);
    if (node) this.#nodeIdsByCredential.set(node.credentialHash, node.id);
  }

  identify(state: State, { url, headers }: IncomingMessage): Caller | Refusal {
    if (url?.split('?')[0] !== agentSocketPath) {
      return refusal(404, `Only agents can upgrade a connection, at ${agentSocketPath}. The API speaks HTTP/1.1.`);
    }
    if (headers.origin !== undefined) return refusal(403, 'This socket is for agents. A web page cannot open it.');
    if (this.#isDev && !isLoopbackHost(headers.host ?? '')) {
      return refusal(403, 'A development server answers only as localhost or a loopback address.');
    }
    const secret = bearerIn(headers.authorization);
    if (!secret) return refusal(401, "An agent must send a bearer token: the join token's secret, or its credential.");
    if (matchesHash(secret, identityOf(state).tokenHashes.agent)) return { kind: 'joining' };
    const nodeId = this.#nodeIdsByCredential.get(hashOf(secret));
    if (nodeId) return { kind: 'node', nodeId };
    const advice = "Join with the token in agent.token, in the server's data directory.";
    return refusal(401, `The server does not know this token: it may be rotated, or its node purged. ${advice}`);
  }

  hasCredentialOfNode({ nodeId, credential }: Hello): boolean {
    return this.#nodeIdsByCredential.get(hashOf(credential)) === nodeId;
  }

  /** Runs in the transaction, since a node may have been purged or joined since its socket was opened. */
  admit(transaction: Transaction, caller: Caller, hello: Hello): void {
    const { clusterId } = identityOf(transaction.state);
    if (hello.clusterId !== undefined && hello.clusterId !== clusterId) {
      throw forbidden(
        `This agent belongs to the cluster ${hello.clusterId}, and this server to ${clusterId}.`,
        'Point it at its own server, or give it an empty data directory to join this one.',
      );
    }
    const known = transaction.state.node(hello.nodeId);
    const credentialHash = hashOf(hello.credential);
    const owner = caller.kind === 'node' ? caller.nodeId : this.#nodeIdsByCredential.get(credentialHash);
    if (owner !== undefined && owner !== hello.nodeId) {
      throw forbidden(
        'This credential belongs to another node.',
        'Give the agent an empty data directory to join as a new node.',
      );
    }
    if (caller.kind === 'node' && !known) throw purged();
    if (known && !matchesHash(hello.credential, known.credentialHash)) {
      throw forbidden(
        `The node ${hello.nodeId} has joined already, with another credential.`,
        'Purge that node first, or give this agent an empty data directory to join as a new node.',
      );
    }
    requireRoomFor(transaction.state, 'nodes', hello.nodeId);
    registerNode(transaction, hello.nodeId, credentialHash, hello.facts);
  }
}

export function purged(): RoostError {
  return forbidden('This node has been purged from the cluster.', 'It can join again with the join token.');
}

function refusal(status: number, reason: string): Refusal {
  return { kind: 'refused', status, reason };
}

function forbidden(message: string, hint: string): RoostError {
  return new RoostError('forbidden', message, { hint });
}
