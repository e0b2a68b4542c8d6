import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { onTestFinished } from 'vitest';
import { launchIn, recordingListener, scratchFolder } from '../../testing/tasks.ts';
import { DockerDriver } from '../docker-driver.ts';

type Handler = (response: http.ServerResponse, query: URLSearchParams) => unknown;

export function answer(response: http.ServerResponse, status: number, body?: unknown) {
  response.writeHead(status).end(body === undefined ? undefined : JSON.stringify(body));
}

export function frame(stream: number, text: string) {
  const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(Buffer.byteLength(text), 4);
  return Buffer.concat([header, Buffer.from(text)]);
}

/** As much of Docker's API as the driver uses, on a unix socket. */
export class MockEngine {
  version = { Version: '20.10.24', Arch: 'amd64', ApiVersion: '1.41', MinAPIVersion: '1.12' };
  info = { NCPU: 4, OSType: 'linux', MemoryLimit: true, Runtimes: { runc: {} } };
  startedAt = '2026-01-01T00:00:00Z';
  now = '2026-01-01T01:00:00Z';
  readonly containers = new Map<string, any>();
  readonly images = new Map<string, object>();
  readonly requests: { line: string; url: string; body: string; headers: http.IncomingHttpHeaders }[] = [];
  /** By the end of the path. They go before the engine's own behaviour. */
  readonly overrides = new Map<string, Handler>();
  readonly subscribers = new Set<http.ServerResponse>();
  readonly #server = http.createServer((request, response) => void this.#serve(request, response));

  constructor(readonly socket: string) {}

  async listen() {
    await once(this.#server.listen(this.socket), 'listening');
  }

  async shutDown() {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  exit(container: any, ExitCode: number) {
    Object.assign(container.State, { Running: false, ExitCode, FinishedAt: this.now });
    const event = { Type: 'container', Action: 'die', Actor: { Attributes: container.Config.Labels } };
    for (const subscriber of this.subscribers) subscriber.write(`${JSON.stringify(event)}\n`);
  }

  async #serve(request: http.IncomingMessage, response: http.ServerResponse) {
    const { pathname, searchParams } = new URL(request.url, 'http://engine');
    const route = pathname.replace(/^\/v1\.\d+/, '');
    const body = await text(request);
    this.requests.push({ line: `${request.method} ${route}`, url: request.url, body, headers: request.headers });
    const override = [...this.overrides].find(([ending]) => route.endsWith(ending))?.[1];
    if (override) return override(response, searchParams);
    if (route === '/events') {
      this.subscribers.add(response.on('close', () => this.subscribers.delete(response)));
      return response.flushHeaders();
    }
    return answer(response, ...this.#route(route, searchParams, body));
  }

  #route(route: string, query: URLSearchParams, body: string): [number, unknown?] {
    if (route === '/version' || route === '/_ping') return [200, this.version];
    if (route === '/info') return [200, this.info];
    if (route === '/networks/bridge') return [200, { Created: this.startedAt }];
    if (route === '/containers/create') return this.#create(query.get('name'), JSON.parse(body));
    if (route === '/containers/json') {
      return [
        200,
        [...this.containers].map(([name, { Config }]) => ({
          Names: [`/${name}`],
          Labels: Config.Labels,
          ImageID: Config.Image,
        })),
      ];
    }
    const image = this.images.get(/^\/images\/(.+)\/json$/.exec(route)?.[1]);
    if (image) return [200, image];
    const [, , subject, action] = route.split('/');
    const [name, container] = [...this.containers].find(([name, { Id }]) => subject === name || subject === Id) ?? [];
    if (!container) return [404, { message: 'No such object' }];
    if (action === 'kill') return [container.State.Running ? 204 : 409];
    if (action === 'json') return [200, container];
    if (action === (container.State.Running ? 'start' : 'stop')) return [304];
    if (action === 'start') Object.assign(container.State, { Running: true, StartedAt: this.now });
    else if (action === 'stop') this.exit(container, 143);
    else this.containers.delete(name);
    return [204];
  }

  #create(name: string, Config: any): [number, unknown] {
    if (this.containers.has(name)) return [409, { message: 'The name is already in use' }];
    const State = {
      Running: false,
      OOMKilled: false,
      StartedAt: '0001-01-01T00:00:00Z',
      FinishedAt: '0001-01-01T00:00:00Z',
    };
    const Id = randomUUID();
    this.containers.set(name, { Id, State, Config, HostConfig: Config.HostConfig, NetworkSettings: {} });
    return [201, { Id }];
  }
}

/** An engine, and a driver for it whose clock stands still. */
export async function mockedDocker(prepare: (engine: MockEngine) => unknown = () => {}) {
  const root = scratchFolder();
  const engine = new MockEngine(path.join(root, 'docker.sock'));
  await engine.listen();
  onTestFinished(() => engine.shutDown());
  await prepare(engine);
  const clock = new FakeClock();
  const listener = recordingListener();
  const openDriver = async (options = {}) => {
    const log = createLogger('test', 'silent');
    const driver = new DockerDriver({
      nodeId: 'node-1',
      nodeName: 'pi',
      host: `unix://${engine.socket}`,
      clock,
      log,
      ...options,
    });
    onTestFinished(() => driver.close());
    await driver.open(listener);
    return driver;
  };
  const launchOf = (config = {}, rest = {}) =>
    launchIn(root, { driver: 'docker', image: 'app:1', ...config }, { fetched: { imageId: 'sha256:1' }, ...rest });
  const container = () => [...engine.containers.values()][0];
  return { root, engine, clock, heard: listener.heard, driver: await openDriver(), openDriver, launchOf, container };
}
