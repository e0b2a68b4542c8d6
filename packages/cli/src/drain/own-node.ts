import os from 'node:os';
import { RoostError } from '@roost/shared/errors';
import type { WireNode, WireNodeStub } from '@roost/shared/wire/node';
import { counted } from '@roost/shared/words';
import type { Api } from '../client/api.ts';

/** Edge sites repeat both private addresses and host names, so a node is this host only if both match. */
export async function findOwnNode(api: Api): Promise<WireNodeStub> {
  const addresses = new Set(Object.values(os.networkInterfaces()).flatMap((each = []) => each.map((a) => a.address)));
  const candidates = (await api.get<WireNodeStub[]>('/nodes')).filter(({ Address }) => addresses.has(Address));
  const nodes = await Promise.all(candidates.map(({ ID }) => api.get<WireNode>(`/node/${ID}`)));
  const own = nodes.filter(({ Attributes }) => Attributes['unique.hostname'] === os.hostname());
  if (own[0] && own.length === 1) return own[0];
  throw new RoostError('invalid', `-self matches ${counted(own.length, 'node')} by this host's name and addresses.`, {
    hint: 'Name the node instead. List them: roost node status',
  });
}
