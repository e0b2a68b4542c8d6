import { PassThrough } from 'node:stream';
import { RoostError } from '@roost/shared/errors';
import { expect } from 'vitest';
import { tokensFor } from '../../access/task-token.ts';
import { recordIdentity } from '../../security/identity.ts';
import type { Options } from './call.ts';
import { systemJob, testApi } from './test-api.ts';

/** An API that asks for tokens, with one node and the namespaces "web" and "other". Its admin token is "owner". */
export async function guardedApi() {
  const api = await testApi({
    access: { isDev: false, isAdmin: (token) => token === 'owner' },
    gateway: {
      isConnected: () => true,
      openStream: (_, { kind }) => {
        if (kind !== 'logs') throw new RoostError('unsupported', 'This agent has only logs.');
        const endless = new PassThrough();
        endless.write('hi');
        return endless;
      },
    },
  });
  const as = (token: string, path: string, options?: Options) =>
    api.send(path, { ...options, headers: { 'X-Nomad-Token': token } });
  const owner = async (path: string, body?: unknown, method?: string) => {
    const response = await as('owner', path, { body, method });
    expect(response.status, response.text).toBe(200);
    return response.body;
  };
  await api.cluster.execute((transaction) => recordIdentity(transaction, { admin: '', agent: '', server: '' }));
  const nodeId = await api.join('a');
  for (const name of ['web', 'other']) await owner(`/v1/namespace/${name}`, {});

  /** The token of a job's one task, as its agent would be sent it. */
  const taskTokenOf = (jobKey: string) => {
    const [allocation] = api.cluster.state.allocationsOf(jobKey);
    const group = allocation && api.cluster.state.groupOf(allocation);
    return (group && tokensFor(api.keyring, allocation.id, group)?.[0]?.token) ?? expect.unreachable();
  };
  return {
    ...api,
    nodeId,
    as,
    owner,
    taskTokenOf,
    token: async (Name: string, Role: string, Namespaces = ['*'], ExpirationTTL?: string): Promise<string> =>
      (await owner('/v1/acl/token', { Name, Role, Namespaces, ExpirationTTL })).SecretID,
    async run(namespace: string, id: string, fields: object = {}, task: object = {}) {
      const Job = systemJob(id, { Namespace: namespace, ...fields });
      Object.assign(Job.TaskGroups[0]?.Tasks[0] ?? {}, { Identity: { Env: true } }, task);
      return owner('/v1/jobs', { Job });
    },
  };
}
