import type { Port } from '@roost/shared/job';
import type { Service } from '@roost/shared/service';
import type { Section } from './section.ts';

const portLabel = /^traefik\.\w+\.services\.[^.]+\.loadbalancer\.server\.port$/i;

/** A service with Traefik labels also joins the catalog, where Traefik's Nomad provider reads them as tags. */
export function readCatalogEntry(service: Section, name: string, ports: readonly Port[], isOnHost: boolean): Service[] {
  const exposed = service.texts('expose').map((text) => Number.parseInt(text, 10));
  const deploy = service.child('deploy');
  const swarmLabels = deploy.textMap('labels');
  if (Object.keys(swarmLabels).some((key) => !key.startsWith('traefik.'))) {
    deploy.notice('labels', "has no effect, but for Traefik's: there is no Swarm service to put them on.");
  }
  const all = { ...service.textMap('labels'), ...swarmLabels };
  const labels = Object.entries(all).filter(([key]) => key.startsWith('traefik.'));
  if (labels.length === 0 || all['traefik.enable'] === 'false') return [];

  const named = new Set(labels.flatMap(([key, value]) => (portLabel.test(key) ? Number(value) : [])));
  const candidates = [...named, ...ports.flatMap(({ to, protocol }) => (protocol === 'tcp' && to) || []), ...exposed];
  const inside = candidates.find((port) => Number.isInteger(port) && port > 0 && port < 65_536);
  if (inside === undefined) {
    service.notice('labels', 'are for Traefik, but the catalog has no port to give it.', 'Name one under "expose:".');
  }
  // Other nodes reach only a published port. A label that names a port wins over the catalog, so it must name that one.
  const published =
    named.size > 1 ? undefined : ports.find(({ to, address }) => to === inside && address === '0.0.0.0');
  const tags = labels.map(([key, value]) =>
    published && portLabel.test(key) ? `${key}=\${NOMAD_HOST_PORT_${published.label}}` : `${key}=${value}`,
  );
  return [
    {
      name: name
        .replace(/[^a-z\d]+/gi, '-')
        .slice(0, 63)
        .replace(/-$/, ''),
      port: published?.label ?? String(inside ?? ''),
      addressMode: published || isOnHost ? 'host' : 'driver',
      provider: 'nomad',
      tags: tags.sort(),
      checks: [],
    },
  ];
}
