import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { answer, MockEngine } from '@roost/agent/drivers/docker/testing/mock-engine';
import { ensureCertificates } from '@roost/control/security/certificates';
import { parseAgentFrame, parseServerFrame, protocolVersion } from '@roost/shared/protocol';
import { streamKinds } from '@roost/shared/stream-requests';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { currentFixtures } from '../scripts/formats/current.ts';
import { placeholders } from '../scripts/formats/shelf.ts';
import { copyOf, fixtureLines, fixturesOf } from './support/format-fixtures.ts';
import { localCluster } from './support/local-cluster.ts';

const linesOf = (fixture: string, url = placeholders.url): any[] =>
  fixtureLines(fixture, 'frames.jsonl').map((line) => JSON.parse(line.replaceAll(placeholders.url, url)));
const framesOf = (lines: any[], from: string) => lines.filter((line) => line.from === from).map(({ frame }) => frame);
const ofType = (frames: any[], type: string) => frames.filter((frame) => frame.type === type);
const bytesOf = (frames: any[], streamId: number) =>
  ofType(frames, 'stream-data')
    .flatMap((frame) => (frame.streamId === streamId ? atob(frame.base64) : []))
    .join('');

function lineTo(socket: WebSocket) {
  const heard: any[] = [];
  socket.on('error', () => {}).on('message', (data) => heard.push(JSON.parse(String(data))));
  onTestFinished(() => socket.terminate());
  return { heard, send: (frame: object) => socket.send(JSON.stringify(frame)) };
}

test('every frame type and stream kind is recorded', () => {
  const lines = linesOf(currentFixtures.protocol);
  const [, agentPart, serverPart] = readFileSync('packages/shared/src/protocol.ts', 'utf8').split("v.variant('type'");
  for (const [from, source] of Object.entries({ agent: agentPart, server: serverPart })) {
    const types = [...source.matchAll(/type: v\.literal\('([\w-]+)'\)/g)].map(([, type]) => type);
    expect(new Set(framesOf(lines, from).map(({ type }) => type))).toEqual(new Set(types));
  }
  const opened = ofType(framesOf(lines, 'server'), 'stream-open');
  expect(new Set(opened.map(({ request }) => request.kind))).toEqual(new Set(streamKinds));
});

test.each(fixturesOf('protocol'))('no field of a frame in %s is dropped', (fixture) => {
  for (const [from, parse] of Object.entries({ agent: parseAgentFrame, server: parseServerFrame })) {
    for (const frame of framesOf(linesOf(fixture), from)) expect(parse(JSON.stringify(frame))).toMatchObject(frame);
  }
});

async function dialRecordedCluster(fixture: string) {
  const cluster = await localCluster();
  copyOf(fixture, 'data', cluster.dataDir('server'));
  await cluster.startServer();
  const [hello] = framesOf(linesOf(fixture), 'agent');
  const options = { ca: cluster.serverFile('ca.pem'), headers: { authorization: `Bearer ${hello.credential}` } };
  const socket = new WebSocket(`${cluster.url}/v1/agent/socket`, options);
  const line = lineTo(socket);
  await once(socket, 'open');
  return { api: cluster.api, hello, ...line };
}

test.each(fixturesOf('protocol'))("the agent of %s works with today's server", async (fixture) => {
  const lines = linesOf(fixture);
  const [said, told] = [framesOf(lines, 'agent'), framesOf(lines, 'server')];
  const { api, hello, heard, send } = await dialRecordedCluster(fixture);
  const lastOf = (frames: any[], type: string) => ofType(frames, type).at(-1);
  send(hello);
  const { assignments, retained } = lastOf(told, 'desired').set;
  await expect.poll(() => lastOf(heard, 'desired')?.set).toMatchObject({ assignments, retained });
  expect(heard[0]).toMatchObject({ type: 'welcome', clusterId: told[0].clusterId, pingIntervalMs: expect.any(Number) });

  for (const frame of said.slice(1).filter(({ type }) => !type.startsWith('stream-'))) {
    send(frame);
    for (const { id, phase } of frame.reports ?? []) {
      if (retained.includes(id)) continue;
      await expect.poll(() => api.get(`/allocation/${id}`)).toMatchObject({ Phase: phase });
    }
  }
  await expect.poll(() => lastOf(heard, 'routes')?.routes).toMatchObject(lastOf(told, 'routes').routes);
  const answers = () => ofType(heard, 'answers').flatMap((frame) => frame.answers);
  await expect.poll(answers).toContainEqual(expect.objectContaining(lastOf(told, 'answers').answers[0]));

  for (const [at, { from, method, path: route, body }] of lines.entries()) {
    if (from !== 'client') continue;
    const [{ streamId, request }] = ofType(framesOf(lines.slice(at), 'server'), 'stream-open');
    const before = ofType(heard, 'stream-open').length;
    const answered = body ? api.put(route, body) : api.stream(route, method).then(text);
    await expect.poll(() => ofType(heard, 'stream-open')[before]).toMatchObject({ request });
    const opened = ofType(heard, 'stream-open')[before];
    for (const frame of said.filter((each) => each.streamId === streamId))
      send({ ...frame, streamId: opened.streamId });
    const expected = { logs: 'release 2', 'read-file': 'for tests only', 'list-files': 'password' }[request.kind];
    expect(JSON.stringify(await answered)).toContain(expected ?? '{');
  }
  expect(ofType(heard, 'error')).toEqual([]);
});

test('a newer agent is told to upgrade the server, whatever its hello looks like', async () => {
  const { heard, send } = await dialRecordedCluster(currentFixtures.protocol);
  send({ type: 'hello', protocol: protocolVersion + 1, identity: ['of', 'another', 'shape'] });
  await expect
    .poll(() => heard)
    .toMatchObject([{ type: 'error', code: 'unsupported', message: expect.stringContaining('Upgrade the server') }]);
});

/** Today's agent, as the recorded node, on the line to a server that the test plays. */
async function answerRecordedNode(fixture: string) {
  const cluster = await localCluster();
  const { key, cert } = await ensureCertificates(copyOf(fixture), ['127.0.0.1'], Date.now());
  const listener = https.createServer({ key, cert });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close());
  const url = `https://127.0.0.1:${(listener.address() as AddressInfo).port}`;

  const engine = new MockEngine(path.join(cluster.folder, 'engine.sock'));
  const image = { Id: `sha256:${'1'.repeat(64)}`, RepoTags: ['app:1'], RepoDigests: [`app@sha256:${'2'.repeat(64)}`] };
  for (const name of [image.Id, ...image.RepoTags, ...image.RepoDigests]) engine.images.set(name, image);
  engine.overrides.set('/volumes', (response) => answer(response, 200, { Volumes: [] }));
  await engine.listen();
  onTestFinished(() => engine.shutDown());

  const root = path.join(cluster.folder, 'root');
  const updates = `enabled = true\nroot = "${root}"\nsystemctl_command = "true"\nreboot_command = "true"`;
  mkdirSync(path.join(root, 'etc'), { recursive: true });
  const config = cluster.write('pi.hcl', `client {\nhost_updates {\n${updates}\n}\n}\n`);
  const flags = ['--data-dir', copyOf(fixture, 'agent', cluster.dataDir('pi')), '--server', url, '--config', config];
  const connection = once(new WebSocketServer({ server: listener }), 'connection');
  cluster.spawn(['agent', ...flags, '--advertise', '127.0.0.1', '--allow', 'raw_exec'], {
    env: { DOCKER_HOST: `unix://${engine.socket}` },
  });
  return { cluster, engine, root, url, ...lineTo((await connection)[0]) };
}

/** What a server waits for before it goes on. */
function milestonesOf(frame: any): string[] {
  if (frame.type === 'lookups') return frame.lookups.map(({ id, lookup }) => `lookup ${id} ${lookup.allocationId}`);
  if (frame.type === 'host-report') return frame.report.outcome === 'pending' ? [] : [`host ${frame.report.outcome}`];
  if (frame.type === 'stream-end') return [`end ${frame.streamId} ${frame.error?.message}`];
  if (frame.type === 'stream-data') return [`data ${frame.streamId}`];
  if (['routed', 'answered'].includes(frame.type)) return [`${frame.type} ${frame.index}`];
  if (frame.type === 'hello') return [`hello ${frame.nodeId} ${frame.credential}`];
  const settled = (frame.reports ?? []).filter(({ phase }) => ['running', 'complete'].includes(phase));
  return settled.map(
    ({ id, phase, verdict }) => `${id} ${phase} ${phase === 'running' && verdict?.isHealthy ? 'healthy' : ''}`,
  );
}

const withNewFields = (frame: any) => {
  const set = frame.set && {
    ...frame.set,
    novel: 1,
    assignments: frame.set.assignments.map((each) => ({ ...each, novel: {} })),
  };
  return { ...frame, novel: [], set, ...(frame.type === 'welcome' && { protocol: protocolVersion + 1 }) };
};

test.each([
  ...fixturesOf('protocol').map((fixture) => [fixture, false] as const),
  [currentFixtures.protocol, true] as const,
])(
  "the server of %s works with today's agent (with frames and fields from the future: %s)",
  async (fixture, isNewer) => {
    const { cluster, engine, root, url, heard, send } = await answerRecordedNode(fixture);
    // That frame would end the conversation.
    const lines = linesOf(fixture, url).filter(({ frame }) => frame && frame.type !== 'copy');
    for (const { from, frame } of lines) {
      if (from === 'agent') {
        const reached = () => heard.flatMap(milestonesOf);
        for (const milestone of milestonesOf(frame))
          await expect
            .poll(() => reached().find((each) => each.startsWith(milestone)), { message: milestone })
            .toBeDefined();
        continue;
      }
      send(isNewer ? withNewFields(frame) : frame);
      if (isNewer && frame.type === 'desired') send({ type: 'novel', orders: 'stop everything' });
    }
    for (const { streamId, request } of ofType(framesOf(lines, 'server'), 'stream-open')) {
      if (!['logs', 'read-file', 'exec'].includes(request.kind)) continue;
      expect(bytesOf(heard, streamId), request.kind).toBe(bytesOf(framesOf(lines, 'agent'), streamId));
    }
    await expect.poll(() => [...new Set(cluster.processes().map(({ env }) => env.RELEASE))]).toEqual(['2']);
    expect([...engine.containers.values()].map(({ State }) => State.Running)).toEqual([true]);
    expect(readFileSync(path.join(root, 'etc/motd'), 'utf8')).toBe('hello');
    if (!isNewer) expect(ofType(heard, 'error')).toEqual([]);
  },
);
