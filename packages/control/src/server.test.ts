import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import tls from 'node:tls';
import { parseJoinToken } from '@roost/shared/join-token';
import { createLogger } from '@roost/shared/log';
import { expect, onTestFinished, test } from 'vitest';
import { connect, helloOf, join } from './gateway/testing/wire-agent.ts';
import { startServer } from './server.ts';
import type { ServerSettings } from './servers/settings.ts';
import { scratchFolder } from './testing/scratch-folder.ts';

async function start(settings: Partial<ServerSettings> = {}) {
  const { dataDir = scratchFolder() } = settings;
  const server = await startServer(
    { bind: '127.0.0.1', port: 0, ...settings, dataDir },
    createLogger('test', 'silent'),
  );
  onTestFinished(server.close);
  const ca = server.caFile && readFileSync(server.caFile, 'utf8');
  const read = (name: string) => readFileSync(path.join(dataDir, name), 'utf8');
  const nodes = (token = server.adminToken) =>
    get(`${server.localUrl}/v1/nodes`, { ca, headers: { 'x-nomad-token': token } });
  return {
    ...server,
    ...parseJoinToken(server.joinToken),
    dataDir,
    ca,
    read,
    nodes,
    port: Number(new URL(server.url).port),
  };
}

async function get(url: string, options: https.RequestOptions = {}) {
  const [response] = await once((url.startsWith('https') ? https : http).get(url, options), 'response');
  return { status: response.statusCode, body: await text(response) };
}

test('an agent joins over TLS, and the admin token alone shows it', async () => {
  const { url, ca, secret, nodes } = await start();
  await join(url, secret, helloOf('pi-1'), { ca });
  expect(JSON.parse((await nodes()).body)).toMatchObject([{ Name: 'pi-1', Status: 'ready' }]);
  expect((await nodes(secret)).body).toContain('Permission denied');
});

test("the chain carries the CA that the join token's fingerprint names", async () => {
  const { port, caFingerprint } = await start();
  const socket = tls.connect({ host: '127.0.0.1', port, rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  expect(createHash('sha256').update(socket.getPeerCertificate(true).issuerCertificate.raw).digest('hex')).toBe(
    caFingerprint,
  );
  socket.destroy();
});

test('the data directory has what the CLI needs, with secrets private and out of the store', async () => {
  const { dataDir, read, localUrl, joinToken, adminToken, secret } = await start();
  expect(['address', 'agent.token', 'admin.token'].map(read)).toEqual(
    [localUrl, joinToken, adminToken].map((line) => `${line}\n`),
  );
  const isShared = (name: string) => (statSync(path.join(dataDir, name)).mode & 0o077) !== 0;
  expect(readdirSync(dataDir).filter((name) => name !== 'address' && name !== 'ca.pem' && isShared(name))).toEqual([]);
  expect(read('store/journal')).not.toMatch(new RegExp(`${adminToken}|${secret}`));
});

test('a restart keeps the cluster, its tokens and its nodes, and stores nothing new', async () => {
  const first = await start();
  const { hello, welcome } = await join(first.url, first.secret, helloOf('pi-1'), { ca: first.ca });
  await first.close();
  const journal = first.read('store/journal');
  writeFileSync(path.join(first.dataDir, 'admin.token'), `\ufeff${first.adminToken}\r\n`);

  const second = await start({ dataDir: first.dataDir });
  expect([second.joinToken, second.adminToken]).toEqual([first.joinToken, first.adminToken]);
  expect((await join(second.url, hello.credential, hello, { ca: first.ca })).welcome).toEqual(welcome);
  expect(second.read('store/journal')).toBe(journal);
});

test('deleting a token file rotates that token, and nodes that have joined stay', async () => {
  const first = await start();
  const { dataDir, ca } = first;
  const { hello } = await join(first.url, first.secret, helloOf('pi-1'), { ca });
  const serverToken = first.read('server.token');
  await first.close();
  for (const name of ['agent.token', 'admin.token']) rmSync(path.join(dataDir, name));

  const second = await start({ dataDir });
  await expect(connect(second.url, first.secret, { ca })).rejects.toThrow(/^401/);
  await join(second.url, hello.credential, hello, { ca });
  await join(second.url, second.secret, helloOf('pi-2'), { ca });
  expect((await second.nodes(first.adminToken)).body).toContain('Permission denied');
  expect(JSON.parse((await second.nodes()).body)).toHaveLength(2);
  expect(second.read('server.token')).toBe(serverToken);
});

test('an emptied token file stops the server rather than admit an empty token', async () => {
  const dataDir = scratchFolder();
  writeFileSync(path.join(dataDir, 'admin.token'), '\n');
  await expect(start({ dataDir })).rejects.toThrow(/admin.token does not hold a valid token/);
});

test('plain HTTP is told to use HTTPS', async () => {
  const { port } = await start();
  expect(await get(`http://127.0.0.1:${port}/v1/nodes`)).toEqual({
    status: 400,
    body: expect.stringContaining('Use https://'),
  });
});

test('it listens on its bind address only, and advertises the name that it is given', async () => {
  const { url, localUrl, port, nodes } = await start({ bind: '127.46.46.1', advertise: ['roost.example.org'] });
  expect([url, localUrl]).toEqual([`https://roost.example.org:${port}`, `https://127.46.46.1:${port}`]);
  expect((await nodes()).status).toBe(200);
  await expect(get(`http://127.46.46.2:${port}`)).rejects.toThrow(/ECONNREFUSED/);
});

test('a start that fails says why, and leaves the data directory free', async () => {
  const [other, dataDir] = [await start(), scratchFolder()];
  await expect(start({ dataDir: other.dataDir })).rejects.toThrow(/Another Roost process is using/);
  await expect(start({ dataDir, port: other.port })).rejects.toThrow(/it is in use/);
  await expect(start({ dataDir, port: 70_000 })).rejects.toThrow(/no such port/);
  await expect(start({ dataDir, bind: '192.0.2.1' })).rejects.toThrow(/this host does not have that address/);
  await expect(start({ dataDir, bind: '127.0.0.1:4646' })).rejects.toThrow(/not an IP address/);
  await expect(start({ dataDir, bind: '0.0.0.0', isDev: true })).rejects.toThrow(/no TLS and no token/);
  await expect(start({ dataDir, nodeDownAfterMs: 5000 })).rejects.toThrow(/cannot ping every 10000 ms/);
  expect((await (await start({ dataDir })).nodes()).status).toBe(200);
});

test('a development server needs no TLS or API token, and refuses a foreign Host', async () => {
  const { url, secret, caFingerprint, caFile } = await start({ isDev: true });
  expect([new URL(url).protocol, caFingerprint, caFile]).toEqual(['http:', '', undefined]);
  await join(url, secret, helloOf('dev'));
  expect(JSON.parse((await get(`${url}/v1/nodes`)).body)).toHaveLength(1);
  await expect(connect(url, secret, { headers: { host: '127.0.0.1.example.org' } })).rejects.toThrow(/^403/);
});
