import { createHash, randomInt } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { create } from 'tar';
import { onTestFinished } from 'vitest';
import { answer, frame, MockEngine } from '../../packages/agent/src/drivers/docker/testing/mock-engine.ts';

/** What the manual's examples pull. Any other image does not exist. */
const registry = ['busybox:1.36', 'busybox:1.37', 'nginx:1.26', 'nginx:1.27', 'traefik/whoami:v1.11'];

const digestOf = (name: string) => `sha256:${createHash('sha256').update(name).digest('hex')}`;

export const loopbackAddress = () => `127.${randomInt(1, 255)}.${randomInt(255)}.${randomInt(1, 255)}`;

/** A mock engine whose containers are healthy, and answer HTTP on their ports, inside and at `address`. Gives its URL. */
export async function pretendDocker(folder: string, address: string) {
  mkdirSync(folder, { recursive: true });
  const engine = new MockEngine(path.join(folder, 'docker.sock'));
  const listeners = new Map<string, http.Server[]>();
  const closeAll = (servers: http.Server[] = []) => {
    for (const server of servers) server.close().closeAllConnections();
  };
  Object.defineProperty(engine, 'now', { get: () => new Date().toISOString() });
  engine.startedAt = new Date(Date.now() - 3_600_000).toISOString();

  engine.onChange = ({ Id, State, Config, HostConfig, NetworkSettings }) => {
    closeAll(listeners.get(Id));
    if (!State.Running) return;
    if (Config.Healthcheck?.Test?.[0]?.startsWith('CMD')) State.Health = { Status: 'healthy' };
    const published = Object.entries<any[]>(HostConfig.PortBindings ?? {}).filter(([port]) => port.endsWith('/tcp'));
    const ports = new Set(published.flatMap(([, bindings]) => bindings.map(({ HostPort }) => Number(HostPort))));
    const IPAddress = loopbackAddress();
    const [network = 'bridge'] = Object.keys(NetworkSettings.Networks);
    NetworkSettings.Networks[network] = { ...NetworkSettings.Networks[network], IPAddress };
    // A fixed port, such as 80, may be taken or need root. Only a check of that very port would notice.
    const listen = (port: number, host: string) =>
      http
        .createServer((_, response) => response.end('ok\n'))
        .on('error', () => {})
        .listen(port, host);
    listeners.set(Id, [
      ...[...ports].map((port) => listen(port, address)),
      ...published.map(([port]) => listen(Number.parseInt(port, 10), IPAddress)),
    ]);
  };

  engine.overrides.set('/images/create', (response, query) => {
    const repository = (query.get('fromImage') ?? query.get('repo')).replace(/^docker\.io\/(library\/)?/, '');
    const asked = `${repository}:${query.get('tag')}`;
    const isAsked = (name: string) => name === asked || digestOf(name) === query.get('tag');
    const name = query.has('fromSrc') ? asked : registry.find(isAsked);
    if (!name) return answer(response, 404, { message: `manifest for ${asked} not found: manifest unknown` });
    const image = { Id: digestOf(`id of ${name}`), RepoTags: [name], RepoDigests: [`${repository}@${digestOf(name)}`] };
    for (const each of [image.Id, name, ...image.RepoDigests]) engine.images.set(each, image);
    answer(response, 200, { status: `Digest: ${digestOf(name)}` });
  });
  engine.overrides.set('/logs', (response) => response.end(frame(1, 'A line of output\n')));
  engine.overrides.set('/archive', (response) => {
    if (response.req.method === 'PUT') answer(response, 200);
    else create({ cwd: engine.makeVolume({ Name: 'empty' }).Mountpoint }, ['.']).pipe(response);
  });

  await engine.listen();
  onTestFinished(() => {
    closeAll([...listeners.values()].flat());
    return engine.shutDown();
  });
  return `unix://${engine.socket}`;
}
