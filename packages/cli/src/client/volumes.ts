import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { WireVolume, WireVolumeOutcome } from '@roost/shared/wire/volume';
import type { Api, Route } from './api.ts';
import { findNode } from './find.ts';

/** The node may be left out when only one has the volume. */
export async function findVolume(api: Api, name: string, nodeWord: string | undefined): Promise<WireVolume> {
  const node = nodeWord === undefined ? undefined : await findNode(api, nodeWord);
  const volumes = (await api.get<WireVolume[]>('/volumes')).filter(({ NodeID }) => NodeID === (node?.ID ?? NodeID));
  const [volume, ...others] = volumes.filter(({ Name }) => Name === name);
  if (!volume) {
    const hint =
      didYouMean(
        name,
        volumes.map(({ Name }) => Name),
      ) ?? 'List them: roost volume list';
    throw new RoostError('not-found', `Volume ${JSON.stringify(name)} not found${node ? ` on ${node.Name}` : ''}.`, {
      hint,
    });
  }
  if (others.every(({ NodeID }) => NodeID === volume.NodeID)) return volume;
  const nodes = [volume, ...others].map(({ NodeName }) => NodeName).join(', ');
  throw new RoostError('invalid', `Several nodes have a volume ${JSON.stringify(name)}: ${nodes}.`, {
    hint: 'Choose with -node.',
  });
}

export function volumeRoute({ Name, NodeID, Kind }: WireVolume): Route {
  return { path: `/client/volume/${encodeURIComponent(Name)}`, query: { node_id: NodeID, kind: Kind } };
}

/** Waits for the end of an import or a delete, and gives what there is to tell. */
export async function outcomeOf(response: IncomingMessage): Promise<readonly string[]> {
  const body = await text(response).catch((cause) => {
    throw new RoostError('unavailable', 'The connection broke before the node had answered.', {
      hint: 'See what became of it: roost volume list',
      cause,
    });
  });
  const outcome: WireVolumeOutcome = JSON.parse(body);
  if (outcome.Error) throw new RoostError('conflict', outcome.Error);
  return outcome.Notes;
}
