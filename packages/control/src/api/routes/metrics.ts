import type { Call, Reply, Route } from '../route.ts';

export const metricRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/metrics', access: 'read', summary: "Metrics in Prometheus's format", handle: metrics },
];

async function metrics({ cluster, servers, clock, query, pace }: Call): Promise<Reply> {
  query.choice('format', ['prometheus']);
  const { measure } = await import('../../events/metrics.ts');
  const scrape = { servers: servers.list(), nowMs: clock.nowMs() };
  const registry = await cluster.read((world) => measure(world, scrape));
  return { kind: 'stream', body: pace(Buffer.from(await registry.metrics())), contentType: registry.contentType };
}
