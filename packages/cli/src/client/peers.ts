import { type FlagValues, refuseTogether, text } from '../flags.ts';
import type { Query } from './api.ts';

export const peerFlags = {
  peerId: text('server', "the server's name or id"),
  peerAddress: text('host:port', "the server's address"),
};

/** Names one server to the raft routes, which take a name wherever they take an id. */
export function peerQuery({ peerId, peerAddress }: FlagValues<typeof peerFlags>, server: string | undefined): Query {
  refuseTogether({ "A server's name": server, '-peer-id': peerId, '-peer-address': peerAddress });
  return { id: server ?? peerId, address: peerAddress };
}

/** The API follows Nomad in putting the region after a server's name. */
export function serverNameOf(member: string): string {
  return member.replace(/\.global$/, '');
}
