import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import tls from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';

const mebibyte = 1024 * 1024;
/** Leaves room for 128 connections, of which 32 may be blocking queries and 32 event streams. */
const openFiles = 384;
let cluster: LocalCluster;

/** A server and an agent, with little memory and few files. */
async function startCapped() {
  cluster = await localCluster();
  const env = { ...cluster.env, NODE_OPTIONS: '--max-old-space-size=160' };
  vi.spyOn(cluster, 'env', 'get').mockReturnValue(env);
  const spawn = cluster.spawn.bind(cluster);
  vi.spyOn(cluster, 'spawn').mockImplementationOnce((args) => {
    const server = spawn(args);
    execFileSync('prlimit', ['--pid', String(server.child.pid), `--nofile=${openFiles}`]);
    return server;
  });
  await cluster.start(['pi']);
}

interface Asked {
  body?: string | object;
  isChunked?: boolean;
  isStranger?: boolean;
}

async function open(path: string, { body, isChunked, isStranger }: Asked = {}) {
  const headers = {
    Connection: 'keep-alive',
    ...(!isStranger && { 'X-Nomad-Token': cluster.serverFile('admin.token') }),
    ...(isChunked && { 'Transfer-Encoding': 'chunked' }),
  };
  const options = { method: body ? 'PUT' : 'GET', headers, ca: cluster.serverFile('ca.pem'), agent: false };
  const request = https.request(`${cluster.url}/v1${path}`, options).on('error', () => {});
  onTestFinished(() => void request.destroy());
  request.end(typeof body === 'object' ? JSON.stringify(body) : body);
  return (await once(request, 'response'))[0] as IncomingMessage;
}

async function ask(path: string, asked?: Asked) {
  const response = await open(path, asked);
  return `${response.statusCode} ${await text(response)}`;
}

async function connect() {
  const port = Number(new URL(cluster.url).port);
  const socket = tls.connect({ host: '127.0.0.1', port, ca: cluster.serverFile('ca.pem') }).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'secureConnect');
  return socket;
}

const head = (line: string, ...more: string[]) =>
  [`${line} HTTP/1.1`, 'Host: roost', `X-Nomad-Token: ${cluster.serverFile('admin.token')}`, ...more, '\r\n'].join(
    '\r\n',
  );

async function expectUnharmed() {
  expect(await ask('/nodes')).toMatch(/^200 .*"Status":"ready"/);
  expect(cluster.daemons.get('server').output).not.toMatch(/A request failed|has disconnected/);
}

/** Its image is for a driver that the agent lacks, unless the task says otherwise. */
function job(count: number, { groups = 1, group = {}, task = {} } = {}) {
  const Tasks = [{ Name: 'main', Driver: 'docker', Config: { image: 'web:1' }, ...task }];
  const TaskGroups = Array.from({ length: groups }, (_, at) => ({ Name: `g${at}`, Count: count, Tasks, ...group }));
  return { Job: { ID: 'big', Type: 'service', TaskGroups } };
}

const many = <Item>(length: number, make: (at: number) => Item) => Array.from({ length }, (_, at) => make(at));
const padded = (bytes: number) => JSON.stringify({ pad: 'x'.repeat(bytes) });
const heavyTask = {
  Driver: 'raw_exec',
  Config: { command: '/bin/true' },
  Resources: { CPU: 1, MemoryMB: 10 },
  Env: Object.fromEntries(many(20, (at) => [`V${at}`, 'x'.repeat(100_000)])),
};
const wordyService = { Name: 'web', Provider: 'nomad', Tags: many(3000, (at) => `${at}`.padEnd(200, 'x')) };

const refusals: [string, string, () => Asked, RegExp][] = [
  ['a declared body', '/jobs', () => ({ body: padded(9 * mebibyte) }), /^413 .*limit of 8 MiB.*Move large data/s],
  ['a chunked body', '/jobs', () => ({ body: padded(9 * mebibyte), isChunked: true }), /^413 .*limit of 8 MiB/],
  ["a stranger's body", '/jobs', () => ({ body: padded(mebibyte), isStranger: true }), /^403 .*no token/],
  ['a sign-in', '/acl/token/onetime/exchange', () => ({ body: padded(2000), isStranger: true }), /^413 .*at most 1024/],
  ['nesting', '/jobs', () => ({ body: '['.repeat(mebibyte) }), /^413 .*128 levels.*Flatten/s],
  [
    'millions of values',
    '/apply',
    () => ({ body: `{"Files":[${'{},'.repeat(2_700_000)}{}]}` }),
    /^413 .*500000 values.*Split/s,
  ],
  [
    'a mistake made often',
    '/apply/delete',
    () => ({ body: { Resources: many(240_000, () => ({})) } }),
    /^400 .*Resources.0.Kind/,
  ],
  ['a URL', `/jobs?prefix=${'x'.repeat(20_000)}`, () => ({}), /^431 .*limit of 16 KiB. Shorten/],
  ['a filter', `/services?filter=${'x'.repeat(5000)}`, () => ({}), /^400 .*"filter"/],
  ['a count', '/jobs', () => ({ body: job(1e9) }), /^400 .*50000/s],
  ['a count in a plan', '/job/big/plan', () => ({ body: job(1e9) }), /^400 .*50000/s],
  [
    'the sum of counts',
    '/job/big/plan',
    () => ({ body: job(50_000, { groups: 256 }) }),
    /^413 .*limit of 100000.*split/s,
  ],
  ['groups', '/jobs', () => ({ body: job(1, { groups: 257 }) }), /^4\d\d .*256/s],
  [
    'services',
    '/jobs',
    () => ({ body: job(1, { group: { Services: [wordyService] } }) }),
    /^413 .*512 KiB.*fewer tags/s,
  ],
  [
    'a desired set',
    '/jobs',
    () => ({ body: job(20, { task: heavyTask }) }),
    /^413 .*on pi .*limit of 32 MiB.*Lower the count/s,
  ],
  ['meta', '/namespace/lab', () => ({ body: { Meta: { a: 'x'.repeat(70_000) } } }), /^400 .*limit of 64 KiB. Keep/],
  ['a variable', '/var/big', () => ({ body: { Items: { a: 'x'.repeat(2 * mebibyte) } } }), /^413 .*1024 KiB.*Split/s],
];

test('a request past a limit is refused by name, and changes nothing', async () => {
  await startCapped();
  for (const [what, path, asked, expected] of refusals) {
    expect.soft(await ask(path, asked()), what).toMatch(expected);
    expect(await ask('/jobs'), what).toBe('200 []');
    await expectUnharmed();
  }
  expect(await ask('/jobs', { body: job(10_000) })).toMatch(/^200/);
  expect(await ask('/job/big/scale', { body: { Count: 1e9 } })).toMatch(/^400 .*limit of 50000/);
});

test('connections that say nothing keep out neither a client nor a new agent', async () => {
  await startCapped();
  const port = Number(new URL(cluster.url).port);
  const sockets = many(2 * openFiles, () => net.connect(port, '127.0.0.1').on('error', () => {}));
  onTestFinished(() => void sockets.map((socket) => socket.destroy()));
  await expect.poll(() => sockets.filter(({ closed }) => !closed).length).toBeLessThanOrEqual(128);
  await cluster.daemons.get('server').says(/Closing idle connections.*LimitNOFILE/);
  await cluster.startAgent('late');
  await expectUnharmed();
});

test.each([
  ['blocking queries', '/jobs?index=99999999&wait=99999h'],
  ['event streams', '/event/stream'],
])('%s leave room for other calls, and give their places back', async (kind, path) => {
  await startCapped();
  const sockets = await Promise.all(many(33, connect));
  let heard = '';
  for (const socket of sockets) {
    socket.on('data', (chunk) => {
      heard += chunk;
    });
    socket.write(head(`GET /v1${path}`));
  }
  await expect.poll(() => heard).toMatch(new RegExp(`503 .*has 32 ${kind} open, which is the limit.*Close some`, 's'));
  await expectUnharmed();
  for (const socket of sockets) socket.destroy();
  await expect.poll(async () => (await open(path.replace('99999h', '1ms'))).statusCode).toBe(200);
});

test('a few pipelined requests are answered in turn, and a flood of them is cut off', async () => {
  await startCapped();
  const few = await connect();
  few.write(head('GET /v1/regions').repeat(3) + head('GET /v1/regions', 'Connection: close'));
  expect((await text(few)).match(/\["global"\]/g)).toHaveLength(4);

  const flood = await connect();
  flood.resume().write(head('GET /v1/jobs?index=99999999').repeat(2000));
  await expect.poll(() => flood.closed).toBe(true);
  await expectUnharmed();
});

test('clients that do not read a large answer hold a bounded amount, and others get theirs', async () => {
  await startCapped();
  const Meta = Object.fromEntries(many(70, (at) => [`key${at}`, 'x'.repeat(100_000)]));
  expect(await ask('/jobs', { body: { Job: { ...job(0).Job, Meta } } })).toMatch(/^200/);
  const unread: IncomingMessage[] = [];
  // Each is 7 MB, so they pass both the server's heap and the 256 MiB that it holds for slow readers.
  for (let count = 0; count < 45; count++) unread.push(await open('/job/big'));
  expect(JSON.parse(await text(unread.at(-1))).Meta).toEqual(Meta);
  await expect(text(unread[0])).rejects.toThrow('aborted');
  await expectUnharmed();
});

test('the CLI refuses an answer past its limit', async () => {
  cluster = await localCluster();
  const mock = http.createServer((_, response) => response.writeHead(200, { 'Content-Length': 2 ** 32 }).write('['));
  await once(mock.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => mock.close().closeAllConnections());
  const address = `http://127.0.0.1:${(mock.address() as net.AddressInfo).port}`;
  const run = await cluster.cli('job', 'status', '-address', address);
  expect([run.code, run.stderr]).toEqual([1, expect.stringMatching(/over the limit of 256 MiB/)]);
});
