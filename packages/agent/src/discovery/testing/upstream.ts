import type { SocketAddress } from '@roost/shared/socket-address';
import dns from 'dns-packet';
import { listenForDns } from '../dns/listener.ts';

/** A resolver that gives every name this address, and notes what it is asked. */
export async function startUpstream(at: SocketAddress, data: string) {
  const asked: string[] = [];
  const forward = async (message, transport) => {
    const { id, questions } = dns.decode(message);
    const [{ name, type }] = questions;
    asked.push(`${transport} ${name}`);
    const isCut = name.startsWith('big.') && transport === 'udp';
    const answers = isCut || type !== 'A' ? [] : [{ name, type, data }];
    return dns.encode({ type: 'response', id, flags: isCut ? dns.TRUNCATED_RESPONSE : 0, questions, answers });
  };
  return { asked, ...(await listenForDns(at, { zones: new Map(), forward, mayForwardFor: () => true })) };
}
