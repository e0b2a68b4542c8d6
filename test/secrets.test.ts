import { once } from 'node:events';
import { lstatSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { parseJoinToken } from '@roost/shared/join-token';
import { expect, onTestFinished, test } from 'vitest';
import { answer, MockEngine } from '../packages/agent/src/drivers/docker/testing/mock-engine.ts';
import { routes } from '../packages/control/src/api/routes/table.ts';
import { connect } from '../packages/control/src/gateway/testing/wire-agent.ts';
import { namedToken, nodeCredentialOf, sessionOf } from './support/credentials.ts';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { Markers } from './support/markers.ts';
import { brokenFiles, secretJob, secretManifests, secretProject } from './support/secret-files.ts';

test('no error quotes the secret on the line of a mistake', { timeout: 120_000 }, async () => {
  const [cluster, markers] = [await localCluster([]), new Markers()];
  cluster.write('.env', `DB_PASSWORD=${markers.of('a password in .env')}\n`);
  const commands: [RegExp, string][] = [
    [/\.config\./, 'server --data-dir unused --bind 127.0.0.1 --port 0 --config'],
    [/\.var\./, 'var put @'],
    [/\.host\.|\.yaml$/, 'apply -f'],
    [/./, 'job run'],
  ];
  for (const [name, content] of Object.entries(brokenFiles(markers))) {
    const [, command] = commands.find(([pattern]) => pattern.test(name));
    const { code, output } = await cluster.cli(
      ...`${command} ${cluster.write(name, content)}`.replace('@ ', '@').split(' '),
    );
    expect.soft([code, output], name).toEqual([1, expect.stringContaining(name)]);
    expect.soft(markers.kindsIn(output), output).toEqual([]);
  }
});

test('no secret reaches a log, event, plan, error or read-only token', { timeout: 240_000 }, async () => {
  const markers = new Markers();
  const encrypt = `log_level = "debug"\nserver {\nencrypt = "${markers.of('encrypt')}"\n}\n`;
  const cluster = await localCluster([], encrypt);
  const { host, posts } = await receiver();
  await startAgent(cluster);
  const reader = markers.add('a named token', (await namedToken(cluster, 'read-only')).SecretID);
  const owner = markers.add('admin.token', cluster.serverFile('admin.token'));
  markers.add('a session', await sessionOf(cluster));
  const credential = markers.add("a node's credential", nodeCredentialOf(cluster, 'a'));
  const run = async (code: number, ...args: string[]) => {
    const done = await cluster.cli(...args);
    markers.hear(`roost ${args.slice(0, 3).join(' ')}`, done.output);
    expect(done.code, `${args.join(' ')}\n${done.output}`).toBe(code);
    return done.output;
  };
  const events: string[] = [];
  const stream = await get(cluster, '/v1/event/stream?namespace=*', owner);
  stream.on('error', () => {}).on('data', (chunk) => events.push(String(chunk)));

  for (const name of ['accepts', 'refuses']) {
    const url = `http://me:${markers.of("a webhook's password")}@${host}/${name}/${markers.of("a webhook's path")}`;
    await run(0, 'webhook', 'add', '-format', 'json', '-bearer', markers.of("a webhook's token"), name, url);
    await run(name === 'accepts' ? 0 : 1, 'webhook', 'test', name);
  }
  mkdirSync(path.join(cluster.folder, 'shop'));
  cluster.write('shop/compose.yaml', secretProject);
  for (const round of ['before', 'after']) {
    const of = (kind: string) => markers.of(`${kind} ${round}`);
    await run(0, 'var', 'put', '-force', 'nomad/jobs/app', `value=${of('a variable')}`);
    const job = [
      '-var',
      `plain=${of('a sensitive variable')}`,
      cluster.write('app.hcl', secretJob(markers, host, round)),
    ];
    expect(await run(1, 'job', 'plan', '-verbose', ...job)).toContain('<redacted>');
    await run(0, 'job', 'run', '-detach', ...job);
    await expect.poll(() => troublesOf(cluster), { timeout: 60_000 }).toEqual(troubles);

    cluster.write('shop/.env', `DB_PASSWORD=${of('a password in .env')}\n`);
    cluster.write('shop/db.env', `ROOT_PASS=${of('a password in an env_file')}\n`);
    cluster.write('shop/key.txt', of('a Compose secret'));
    const file = `file "/etc/a" {\nmode = "0600"\ncontent = "${of("a host's file")}"\n}`;
    const verify = 'verify {\ncommand = "cat etc/a; false"\ntimeout = "1s"\n}';
    cluster.write('host.hcl', `host_config "a" {\npool = "spare"\n${file}\n${verify}\n}\nnode_pool "spare" {}\n`);
    const files = ['-f', 'shop', '-f', cluster.write('site.yaml', secretManifests(markers, round)), '-f', 'host.hcl'];
    await run(0, 'apply', '--dry-run', ...files);
    await run(0, 'apply', ...files);
  }
  const [task] = cluster.processes().filter(({ env }) => env.NOMAD_TOKEN);
  markers.add("a task's token", task.env.NOMAD_TOKEN);
  expect(markers.kindsIn(readFileSync(`${task.env.NOMAD_SECRETS_DIR}/out`, 'utf8'))).toContain('a variable after');

  const agent = await connect(cluster.url, credential, { ca: cluster.serverFile('ca.pem') });
  markers.hear('the answer to a bad frame', JSON.stringify(await agent.ask({ type: 'hello', protocol: credential })));
  for (const body of [`{"Items": {"a": "${credential}" x}}`, `{"Items": {"a": ["${credential}"]}}`])
    markers.hear('the answer to a bad body', await text(await get(cluster, '/v1/var/a', owner, body)));

  const allocations = await cluster.api.get<any[]>('/allocations');
  const ids = ['app', 'site', 'shop', 'spare', allocations[0].NodeID, ...allocations.map(({ ID }) => ID)];
  const reads = routes.filter(({ method, path }) => method === 'GET' && !/stream|logs/.test(path));
  for (const route of reads) {
    for (const each of new Set(ids.map((id) => route.path.replace(/:\w+/, id))))
      markers.hear(`a read-only ${route.path}`, await text(await get(cluster, `${each}?diffs=true`, reader)));
  }
  for (const job of ['app', 'site', 'shop']) expect(await run(0, 'job', 'history', '-p', job)).toContain('<redacted>');
  for (const { ID } of allocations.filter(({ JobID, JobVersion }) => JobID === 'app' && JobVersion === 1).slice(0, 2))
    await run(0, 'alloc', 'status', '-verbose', ID);
  for (const command of ['job status -verbose app', 'get secrets', 'var list', 'webhook list'])
    await run(0, ...command.split(' '));
  markers.hear('metrics', await text(await get(cluster, '/v1/metrics?format=prometheus', owner)));

  // The server prints the lines that join on its standard output, which is not its log.
  for (const file of ['agent.token', 'server.token'])
    markers.add(file, parseJoinToken(cluster.serverFile(file)).secret);
  for (const [name, { stderr }] of cluster.daemons) markers.hear(`the log of ${name}`, stderr);
  markers.hear("the agent's output", cluster.daemons.get('a').stdout);
  markers.hear('events', events.join(''));
  markers.hear('webhooks', posts.join('\n'));
  expect([events.join(''), posts.join()]).toEqual([
    expect.stringContaining('AllocationUpdated'),
    expect.stringContaining('Alerts'),
  ]);
  expect(markers.leaks()).toEqual([]);
  // The search does find what is there: one who may run the job reads it whole.
  expect(markers.kindsIn((await cluster.cli('job', 'inspect', 'shop')).stdout)).toContain('a password in .env after');

  expect(openToOthers(cluster.dataDir('server')).sort()).toEqual(['address', 'ca.pem']);
  expect(openToOthers(cluster.dataDir('a'))).toEqual([]);
});

const troubles = {
  works: 'failing',
  download: expect.stringContaining('404'),
  clone: expect.stringContaining('git'),
  pull: expect.stringContaining('private'),
  render: expect.stringContaining('parseInt'),
  decode: expect.stringContaining('parseJSON'),
  env: expect.stringContaining('of its output'),
  launch: expect.stringContaining('/missing'),
};

/** By group, what has gone wrong in the job's latest version. */
async function troublesOf(cluster: LocalCluster) {
  const { Version } = await cluster.api.get<any>('/job/app');
  const found: Record<string, string> = {};
  for (const { ID, JobVersion, TaskGroup, TaskStates } of await cluster.api.get<any[]>('/job/app/allocations')) {
    if (JobVersion !== Version) continue;
    const [check] = Object.values<any>(await cluster.api.get(`/allocation/${ID}/checks`));
    found[TaskGroup] = check?.Status === 'failure' ? 'failing' : JSON.stringify(TaskStates);
  }
  return found;
}

/** Takes webhooks under /accepts, and has nothing else. */
async function receiver() {
  const posts: string[] = [];
  const server = http.createServer(async (request, response) => {
    posts.push(await text(request));
    response.writeHead(request.url.startsWith('/accepts') ? 200 : 404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, posts };
}

/** Its engine refuses every pull. */
async function startAgent(cluster: LocalCluster) {
  const engine = new MockEngine(cluster.env.DOCKER_HOST.replace('unix://', ''));
  engine.overrides.set('POST /images/create', (response) => answer(response, 404, { message: 'pull access denied' }));
  await engine.listen();
  onTestFinished(() => engine.shutDown());
  await cluster.startAgent('a', ['--allow', 'raw_exec', '--dns', 'off', '--log-level', 'debug']);
}

async function get(cluster: LocalCluster, path: string, token: string, body?: string): Promise<http.IncomingMessage> {
  const options = {
    method: body ? 'PUT' : 'GET',
    ca: cluster.serverFile('ca.pem'),
    headers: { 'X-Nomad-Token': token },
  };
  const request = https.request(cluster.url + path, options).on('error', () => {});
  return (await once(request.end(body), 'response'))[0];
}

/** What another user of the host could read or change, given the names. */
function openToOthers(folder: string, inside = ''): string[] {
  return readdirSync(path.join(folder, inside)).flatMap((entry) => {
    const name = path.join(inside, entry);
    const stats = lstatSync(path.join(folder, name), { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return [];
    const own = stats.mode & 0o066 ? [name] : [];
    return stats.isDirectory() && stats.mode & 0o011 ? [...own, ...openToOthers(folder, name)] : own;
  });
}
