import { createHmac, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parseJoinToken } from '@roost/shared/join-token';
import { expect } from 'vitest';
import { named } from '../../packages/control/src/api/testing/rights-table.ts';
import { helloOf, join } from '../../packages/control/src/gateway/testing/wire-agent.ts';
import type { LocalCluster } from './local-cluster.ts';

/** Runs a job in "web" whose task has a token, and gives that token and the task's secrets folder. */
export async function taskIn(cluster: LocalCluster, ID: string) {
  const Config = { command: '/bin/sleep', args: ['600'] };
  const Tasks = [{ Name: 'main', Driver: 'raw_exec', Config, Identity: { Env: true } }];
  const Constraints = [{ LTarget: '${node.unique.name}', Operand: '=', RTarget: 'a' }];
  const TaskGroups = [{ Name: 'main', Tasks, Services: [{ Name: ID, Provider: 'nomad' }] }];
  const Job = { ID, Namespace: 'web', Constraints, TaskGroups };
  const { EvalID, DeploymentID } = await cluster.api.put<any>('/jobs', { Job });
  const find = () => cluster.processes().find(({ env }) => env.NOMAD_JOB_ID === ID && env.NOMAD_TOKEN);
  await expect.poll(find).toBeDefined();
  const { NOMAD_TOKEN: token, NOMAD_SECRETS_DIR: secrets, NOMAD_ALLOC_ID: allocation } = find().env;
  return { token, secrets, ids: { allocation, client: allocation, deployment: DeploymentID, evaluation: EvalID } };
}

export async function namedToken(cluster: LocalCluster, Role: string, namespace = '*', ExpirationTTL?: string) {
  const order = { Name: randomUUID(), Role, Namespaces: [namespace], ExpirationTTL };
  return cluster.api.put<{ SecretID: string; AccessorID: string; ExpirationTime: string }>('/acl/token', order);
}

export async function signInLink(cluster: LocalCluster): Promise<string> {
  return (await cluster.api.put<any>('/acl/token/onetime', {})).OneTimeToken.OneTimeSecretID;
}

export async function sessionOf(cluster: LocalCluster, OneTimeSecretID?: string): Promise<string> {
  const body = { OneTimeSecretID: OneTimeSecretID ?? (await signInLink(cluster)) };
  return (await cluster.api.put<any>('/acl/token/onetime/exchange', body)).Token.SecretID;
}

export function nodeCredentialOf(cluster: LocalCluster, name: string): string {
  const identity = readFileSync(path.join(cluster.dataDir(name), 'identity.json'), 'utf8');
  return /"credential": ?"([^"]+)"/.exec(identity)[1];
}

/** One of every kind, by the names that the table of rights uses. `cluster` has two servers, and the agent "a". */
export async function everyCredential(cluster: LocalCluster, other: LocalCluster) {
  const { api } = cluster;
  for (const name of ['web', 'other']) await api.put(`/namespace/${name}`, {});
  const expiring = await namedToken(cluster, 'admin', '*', '5s');
  const [task, finished] = await Promise.all([taskIn(cluster, 'helper'), taskIn(cluster, 'gone')]);
  await api.delete('/job/gone?namespace=web');
  const revoked = await namedToken(cluster, 'admin');
  await api.delete(`/acl/token/${revoked.AccessorID}`);
  const joinSecretOf = (of: LocalCluster, file: string) => parseJoinToken(of.serverFile(file)).secret;
  const purged = helloOf('purged');
  await join(cluster.url, joinSecretOf(cluster, 'agent.token'), purged, { ca: cluster.serverFile('ca.pem') });
  await api.put(`/node/${purged.nodeId}/purge`, {});
  const etcdCa = cluster.serverFile('etcd-ca-key.pem').replace(/\s/g, '');

  const credentials: Record<string, string> = {
    owner: cluster.serverFile('admin.token'),
    none: '',
    wrong: 'garbage',
    expired: expiring.SecretID,
    revoked: revoked.SecretID,
    task: task.token,
    'stopped task': finished.token,
    'forged task': task.token.replace(/[^.]+$/, finished.token.split('.').at(-1)),
    session: await sessionOf(cluster),
    'ended session': await sessionOf(cluster),
    'sign-in link': await signInLink(cluster),
    'agent join': joinSecretOf(cluster, 'agent.token'),
    'whole agent join token': cluster.serverFile('agent.token'),
    'server join': joinSecretOf(cluster, 'server.token'),
    node: nodeCredentialOf(cluster, 'a'),
    'purged node': purged.credential,
    peer: createHmac('sha256', etcdCa).update('roost peer').digest('hex'),
    "another cluster's owner": other.serverFile('admin.token'),
    "another cluster's admin": (await namedToken(other, 'admin')).SecretID,
    "another cluster's session": await sessionOf(other),
    "another cluster's agent join": joinSecretOf(other, 'agent.token'),
    "another cluster's server join": joinSecretOf(other, 'server.token'),
  };
  for (const name of named.slice(1)) {
    const [role, namespace] = name.split(' ');
    credentials[name] = (await namedToken(cluster, role, namespace)).SecretID;
  }
  await expect.poll(Date.now).toBeGreaterThan(Date.parse(expiring.ExpirationTime));
  return { credentials, task };
}
