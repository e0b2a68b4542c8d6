import { anchorOfClaim, type Claim, volumeOfClaim } from '@roost/shared/claim';
import type { WireClaim, WireIngress } from '@roost/shared/wire/frontend';
import type { Records } from '../../state/records.ts';
import { scopedKeyOf } from '../../state/resource-records.ts';
import type { State } from '../../state/state.ts';
import { readList } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import type { Call, Reply } from '../route.ts';
import { listFilter } from '../scope.ts';
import { wireIndexes } from '../wire/stamps.ts';

export function listIngresses(call: Call): Promise<Reply> {
  return listDeclared(
    call,
    'ingresses',
    (_, ingress): WireIngress => ({
      Namespace: ingress.namespace,
      Name: ingress.name,
      Routes: ingress.routes.map(({ host, path, service, port, router }) => ({
        Host: host,
        Path: path,
        Service: service,
        Port: port,
        Router: router,
      })),
      ...wireIndexes(ingress),
    }),
  );
}

export function listClaims(call: Call): Promise<Reply> {
  return listDeclared(call, 'claims', (state, claim): WireClaim => {
    const anchor = state.table('anchors').get(scopedKeyOf(claim.namespace, anchorOfClaim(claim.name)));
    return {
      Namespace: claim.namespace,
      Name: claim.name,
      Size: claim.size ?? '',
      Volume: placeOf(claim),
      NodeName: (anchor && state.node(anchor.nodeId)?.name) ?? '',
      ...wireIndexes(claim),
    };
  });
}

function placeOf({ namespace, name, backing }: Claim): string {
  if (!backing) return volumeOfClaim(namespace, name);
  const { o = '', device } = backing.mount.driver?.options ?? {};
  return device ? `${/^addr=([^,]*)/.exec(o)?.[1]}${device}` : backing.mount.source;
}

function listDeclared<Table extends 'ingresses' | 'claims'>(
  call: Call,
  table: Table,
  show: (state: State, record: Records[Table]) => unknown,
): Promise<Reply> {
  const isWanted = listFilter(call.query);
  return readList<Records[Table]>(call, {
    topics: [topics.all(table), topics.all('anchors')],
    order: { keyOf: ({ namespace, name }) => scopedKeyOf(namespace, name) },
    select: ({ state }) => [...state.table(table).values()].filter((each) => isWanted(each.namespace, each.name)),
    show: ({ state }, record) => show(state, record),
  });
}
