import { Resolver } from 'node:dns/promises';
import { readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { agentSocketPath } from '@roost/shared/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { routes as consulRoutes } from '../packages/agent/src/discovery/consul/routes.ts';
import { routes } from '../packages/control/src/api/routes/table.ts';
import { requestFor, rights } from '../packages/control/src/api/testing/rights-table.ts';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { membersVerbs, strangersVerbs } from '../packages/control/src/servers/company.ts';
import { peerPath } from '../packages/control/src/servers/leadership.ts';
import { everyCredential, sessionOf, taskIn } from './support/credentials.ts';
import { freePorts } from './support/free-ports.ts';
import { localCluster } from './support/local-cluster.ts';
import { serverGroup } from './support/server-group.ts';

/** Every file that listens, takes an upgrade or writes an answer. A new one needs its rows in the tables below. */
const doors = {
  'agent/src/discovery/consul/listener.ts': 'consulPaths',
  'agent/src/discovery/dns/listener.ts': 'names, for anyone',
  'agent/src/runner/api-socket.ts': 'rights, as an entrance',
  'control/src/api/exec-socket.ts': 'upgrades',
  'control/src/api/respond.ts': 'rights',
  'control/src/etcd/member.ts': 'only tries a port',
  'control/src/gateway/gateway.ts': 'upgrades',
  'control/src/install/downloads.ts': 'downloads',
  'control/src/listener/listen.ts': 'the port itself',
  'control/src/relay/forwarder.ts': 'the follower, as an entrance',
  'control/src/relay/front.ts': 'the follower, as an entrance',
  'control/src/servers/local-etcd.ts': 'only tries a port',
  'control/src/servers/peer-http.ts': 'peerVerbs',
  'control/src/ui/files.ts': 'uiPaths',
};

const execRights = ['session', ...rights.get('GET /v1/client/allocation/:id/exec')];
const upgrades = (allocation: string): Record<string, string[]> => ({
  [agentSocketPath]: ['agent join', 'node'],
  [`/v1/client/allocation/${allocation}/exec?command=["true"]`]: execRights,
  '/v1/jobs': [],
  [`${peerPath}keys`]: [],
});
const peerVerbs = {
  join: ['server join'],
  // It takes a proof of "encrypt", which no header that can be copied is.
  meet: [],
  ping: ['peer'],
  resign: ['peer'],
  announce: ['peer'],
  outlook: ['peer'],
  keys: ['peer'],
};
const downloads = (everyone: string[]): Record<string, string[]> => ({
  '/install.sh': everyone,
  '/install/program/SHA256SUMS': ['whole agent join token'],
  '/install/program/roost.tar.gz': ['whole agent join token'],
  '/install/archive/x64/SHA256SUMS': ['whole agent join token'],
  '/install/node/x64/SHA256SUMS': ['whole agent join token'],
});
const uiPaths = { '/': 307, '/ui/': 200, '/ui/jobs/app': 200, '/ui/assets/..%2f..%2froost.js': 404 };
const consulPaths = `catalog/services catalog/service/* catalog/nodes catalog/datacenters health/service/*
  health/checks/* health/state/* agent/self status/leader status/peers`.split(/\s+/);

test('the tables have every door, every message between servers and every Consul route', () => {
  const sources = ['agent/src', 'control/src'].flatMap((folder) =>
    readdirSync(`packages/${folder}`, { recursive: true, encoding: 'utf8' }).map((file) => `${folder}/${file}`),
  );
  const answering = /\b(create(Secure)?Server|handleUpgrade|writeHead|new Response)\(/;
  const found = sources
    .filter((file) => file.endsWith('.ts') && !/\.test\.ts$|\/testing\//.test(file))
    .filter((file) => answering.test(readFileSync(`packages/${file}`, 'utf8')));
  expect(found.sort()).toEqual(Object.keys(doors));
  expect(Object.keys(peerVerbs)).toEqual([...strangersVerbs, ...membersVerbs]);
  expect(consulPaths).toEqual([...consulRoutes.keys()]);
});

interface Asking {
  path: string;
  method?: string;
  body?: object;
  isUpgrade?: boolean;
}

/** Shows the credential in every header that could carry one. Only a refusal's text is read. */
function ask(entrance: https.RequestOptions, { path, method, body, isUpgrade }: Asking, credential: string) {
  const carriers = { 'X-Nomad-Token': credential, Authorization: `Bearer ${credential}`, 'X-Roost-Peer': credential };
  const key = { 'Sec-WebSocket-Version': '13', 'Sec-WebSocket-Key': btoa('sixteen letters!') };
  const headers = {
    ...(credential && { ...carriers, 'X-Roost-Proof': credential }),
    ...(isUpgrade && { Connection: 'Upgrade', Upgrade: 'websocket', ...key }),
  };
  const request = (entrance.ca ? https : http).request({ ...entrance, path, method, headers });
  return new Promise<{ status: number; text: string }>((resolve, reject) => {
    request.on('error', reject).end(body && JSON.stringify(body));
    request.on('upgrade', (_, socket) => {
      socket.destroy();
      resolve({ status: 101, text: '' });
    });
    request.on('response', async (response) => {
      const isEndless = response.statusCode === 200 && !response.headers['content-length'];
      if (isEndless) response.destroy();
      resolve({ status: response.statusCode, text: isEndless ? '' : await text(response).catch(() => '') });
    });
  });
}

test.skipIf(!(await hasEtcd()))('each door lets in just those whom the tables name', { timeout: 300_000 }, async () => {
  const patient = { last_contact_threshold: '10s', failed_server_threshold: '5m' };
  const [cluster, other, port] = await Promise.all([serverGroup(patient), localCluster([]), freePorts(2)]);
  await cluster.join('second');
  const listeners = ['--consul-api', `127.0.0.1:${port}`, '--dns', `127.0.0.1:${port + 1}`];
  await cluster.startAgent('a', ['--allow', 'raw_exec', ...listeners]);
  const { credentials, task } = await everyCredential(cluster, other);
  const everyone = Object.keys(credentials);
  const { ids } = await taskIn(cluster, 'app');

  const agent = new https.Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const portOf = (name: string) => new URL(cluster.urlOf(name)).port;
  const server = (name: string) => ({ host: '127.0.0.1', port: portOf(name), ca: cluster.serverFile('ca.pem'), agent });
  const servers = { leader: server('server'), follower: server('second') };
  expect(await cluster.leader()).toBe('server');
  await ask(servers.follower, { method: 'DELETE', path: '/v1/acl/session' }, credentials['ended session']);

  const check = async (via: string, entrance: https.RequestOptions, asking: Asking, allowed: string[]) => {
    const answers = await Promise.all(everyone.map((name) => ask(entrance, asking, credentials[name])));
    const lets = ({ status, text }) =>
      asking.isUpgrade
        ? status === 101
        : ![401, 403].includes(status) && !text.startsWith('The server does not answer');
    const subject = `${asking.method ?? 'GET'} ${asking.path} through the ${via}`;
    expect.soft(everyone.filter((_, at) => lets(answers[at])).sort(), subject).toEqual(allowed.toSorted());
    const quoted = everyone.filter((name, at) => credentials[name] && answers[at].text.includes(credentials[name]));
    expect.soft(quoted, `${subject} quotes a credential`).toEqual([]);
  };

  for (const [via, entrance] of Object.entries(servers)) {
    for (const [path, allowed] of Object.entries(upgrades(ids.allocation)))
      await check(via, entrance, { path: encodeURI(path), isUpgrade: true }, allowed);
    for (const [verb, allowed] of Object.entries({ ...peerVerbs, unheard: [] }))
      await check(via, entrance, { method: 'POST', path: peerPath + verb }, allowed);
    for (const [path, allowed] of Object.entries(downloads(everyone))) await check(via, entrance, { path }, allowed);
    for (const [path, status] of Object.entries(uiPaths)) {
      const answers = await Promise.all(everyone.map((name) => ask(entrance, { path }, credentials[name])));
      expect.soft([...new Set(answers.map((answer) => answer.status))], path).toEqual([status]);
    }
  }

  // The catalog is for anyone who reaches the listener, and no credential opens more there.
  const consul = { host: '127.0.0.1', port };
  for (const each of consulPaths) await check('agent', consul, { path: `/v1/${each.replace('*', 'any')}` }, everyone);
  for (const asking of [{ path: '/v1/kv/a' }, { path: '/v1/vars' }, { method: 'PUT', path: '/v1/catalog/services' }])
    expect((await ask(consul, asking, credentials.owner)).status).toBe(501);
  const resolver = new Resolver();
  resolver.setServers([`127.0.0.1:${port + 1}`]);
  await expect.poll(() => resolver.resolve4('helper.service.consul')).toEqual(['127.0.0.1']);

  // The task's socket adds nothing of its agent's, and carries no upgrade.
  const socket = { socketPath: path.join(task.secrets, 'api.sock') };
  await check('task', socket, { path: agentSocketPath, isUpgrade: true }, []);
  await check('task', socket, { method: 'POST', path: `${peerPath}keys` }, ['peer']);

  // Whoever is let in does act, so what would take the subject of other requests away comes last.
  const isFinal = ({ name }) => /^DELETE|\/(gc|stop|restart|signal|fail)\b/.test(name);
  const requests = routes.map((route) => requestFor(route, ids));
  const ordered = [...requests.filter((each) => !isFinal(each)), ...requests.filter(isFinal)];
  const collecting = ({ name }) => Number(name.endsWith('/gc'));
  for (const request of ordered.sort((a, b) => collecting(a) - collecting(b))) {
    const listed = rights.get(request.name);
    const withSession = listed.includes('owner') ? [...listed, 'session'] : listed;
    const allowed = listed.includes('none') ? everyone : withSession;
    for (const [via, entrance] of Object.entries({ ...servers, task: socket })) {
      await check(
        via,
        entrance,
        request,
        allowed.filter((name) => via !== 'task' || name !== 'none'),
      );
      if (request.path.startsWith('/v1/acl/session')) credentials.session = await sessionOf(cluster);
    }
  }
});
