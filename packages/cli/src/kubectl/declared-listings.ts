import { RoostError } from '@roost/shared/errors';
import type { WireClaim, WireIngress } from '@roost/shared/wire/frontend';
import { table } from '../terminal/layout.ts';
import { entries } from './description-layout.ts';
import type { Item, Listing } from './listings.ts';

export const ingressListing: Listing = { route: '/ingresses', itemsOf: (all: WireIngress[]) => all.map(ingressItem) };
export const claimListing: Listing = { route: '/claims', itemsOf: (all: WireClaim[]) => all.map(claimItem) };

function ingressItem(ingress: WireIngress): Item {
  const { Name, Namespace, Routes } = ingress;
  const listed = (texts: readonly string[]): string => [...new Set(texts)].join(',');
  const rules = Routes.map(({ Host, Path, Service, Port, Router }) => [
    Host || '*',
    Path || '*',
    `${Service}:${Port}`,
    Router.tls === 'true' ? 'yes' : 'no',
    Router.rule ?? '',
  ]);
  return {
    ...itemOf('Ingress', ingress),
    columns: {
      HOSTS: listed(Routes.map(({ Host }) => Host || '*')),
      SERVICES: listed(Routes.map(({ Service, Port }) => `${Service}:${Port}`)),
    },
    describe: () => [...entries({ Name, Namespace }), ...table(['Host', 'Path', 'Backend', 'TLS', 'Rule'], rules)],
  };
}

function claimItem(claim: WireClaim): Item {
  const { Name, Namespace, Volume, NodeName, Size } = claim;
  return {
    ...itemOf('PersistentVolumeClaim', claim),
    columns: { VOLUME: Volume, NODE: NodeName, REQUEST: Size },
    describe: () => entries({ Name, Namespace, Volume, Node: NodeName, Request: Size }),
  };
}

/** Only what they were translated to is kept, and a manifest rebuilt from that would lose settings when applied. */
function itemOf(kind: Item['kind'], wire: WireIngress | WireClaim): Omit<Item, 'columns'> {
  const toObject = (): never => {
    throw new RoostError('unsupported', `Roost does not keep the manifest of ${kind} "${wire.Name}".`, {
      hint: 'See what it became with -json, or with: roost describe',
    });
  };
  return { kind, namespace: wire.Namespace, name: wire.Name, labels: {}, wire, toObject };
}
