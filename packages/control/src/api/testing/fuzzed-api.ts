import { randomUUID } from 'node:crypto';
import { RoostError } from '@roost/shared/errors';
import { createLogger } from '@roost/shared/log';
import { type Mutator, pollution } from '@roost/shared/testing/mutator';
import { expect } from 'vitest';
import { Cluster } from '../../cluster.ts';
import type { Route } from '../route.ts';
import { routes } from '../routes/table.ts';
import { systemJob, testApi } from './test-api.ts';

const tables = {
  allocation: 'allocations',
  client: 'allocations',
  deployment: 'deployments',
  evaluation: 'evaluations',
  node: 'nodes',
} as const;

/** A cluster with a record of each kind, and no agent that a request could reach. */
export async function fuzzedApi(mutator: Mutator) {
  const errors: string[] = [];
  const note = ({ err, reason }: any, message: string) => errors.push(`${message}: ${err?.stack ?? reason}`);
  const log = Object.assign(createLogger('test', 'silent'), { error: note });
  const openStream = () => {
    throw new RoostError('unavailable', 'The node is not connected.');
  };
  const api = await testApi({ log, gateway: { isConnected: () => false, openStream } });
  await Promise.all([api.join('pi-1'), api.join('pi-2')]);
  await api.put('/v1/jobs', { Job: systemJob('dns') });
  await api.put('/v1/jobs', { Job: systemJob('web', { Type: 'service' }) });
  await api.put('/v1/jobs', {
    Job: systemJob('work', { Type: 'batch', ParameterizedJob: { MetaOptional: ['a'] }, update: null }),
  });
  await api.obey();
  await api.put('/v1/jobs', { Job: systemJob('dns', { image: 'dns:2', update: { Canary: 50 } }) });

  const idsFor = (path: string): string[] => {
    if (path.includes(':job'))
      return [...api.cluster.state.table('jobs').keys()].map((key) => key.replace(/.*?\//, ''));
    const table = !path.includes('/pool') && tables[path.split('/')[2]];
    return table ? [...api.cluster.state.table(table).keys()] : ['web'];
  };
  const pathWith = (path: string, id: string) =>
    path.replace(/:\w+/, () => encodeURIComponent(Buffer.from(id).toString()));
  // These two have no end, or need a data directory.
  const isFit = ({ method, path }: Route) => method !== 'GET' || !/event\/stream|snapshot/.test(path);
  const fitRoutes = routes.filter(isFit);

  return {
    ...api,
    log,
    errors,
    routes: fitRoutes,
    pathWith,
    idFor: ({ path }: Route) => mutator.pick(idsFor(path)) ?? 'none',
    /** Every read still answers, and a server starts from what was stored. */
    async expectSound() {
      for (const { path } of fitRoutes.filter(({ method }) => method === 'GET')) {
        for (const id of path.includes(':') ? idsFor(path).slice(-4) : ['']) await api.send(pathWith(path, id));
      }
      const next = await Cluster.open({ store: api.store, clock: api.clock, log, newId: randomUUID });
      await api.cluster.close();
      await api.clock.advance(0);
      await next.close();
      expect([...new Set(errors), ...pollution()]).toEqual([]);
    },
  };
}
