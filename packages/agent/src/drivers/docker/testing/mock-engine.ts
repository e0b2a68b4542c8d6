import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../../../testing/scratch-folder.ts';
import { launchIn, recordingListener } from '../../testing/tasks.ts';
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

function matches(labels: Record<string, string> | undefined, query: URLSearchParams) {
  const held = Object.entries(labels ?? {}).map((pair) => pair.join('='));
  return (JSON.parse(query.get('filters') ?? '{}').label ?? []).every((label) => held.includes(label));
}

function portsOf({ HostConfig }: any) {
  return Object.entries<any[]>(HostConfig?.PortBindings ?? {}).flatMap(([inside, bindings]) =>
    bindings.map(({ HostIp, HostPort }) => ({
      IP: HostIp || '0.0.0.0',
      PublicPort: Number(HostPort),
      Type: inside.split('/')[1],
    })),
  );
}

/** As much of Docker's API as the driver uses, on a unix socket. */
export class MockEngine {
  version = { Version: '20.10.24', Arch: 'amd64', ApiVersion: '1.41', MinAPIVersion: '1.12' };
  info = { NCPU: 4, OSType: 'linux', MemoryLimit: true, Runtimes: { runc: {} } };
  startedAt = '2026-01-01T00:00:00Z';
  now = '2026-01-01T01:00:00Z';
  readonly containers = new Map<string, any>();
  readonly networks = new Map<string, any>();
  readonly volumes = new Map<string, any>();
  readonly images = new Map<string, object>();
  readonly requests: { line: string; url: string; body: string; headers: http.IncomingHttpHeaders }[] = [];
  /** By the end of the path. They go before the engine's own behaviour. */
  readonly overrides = new Map<string, Handler>();
  /** Requests with these endings take effect, and get no answer. */
  readonly mutes = new Set<string>();
  /** The requests that are neither answered nor given up on, event streams included. */
  openRequests = 0;
  /** Hears of each container that has just started or exited. */
  onChange: ((container: any) => void) | undefined;
  #frozen: Promise<void> | undefined;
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

  /** As SIGSTOP does. Gives the function that lets it go on, with all that was asked meanwhile. */
  freeze() {
    let thaw: () => void;
    this.#frozen = new Promise((resolve) => {
      thaw = resolve;
    });
    return thaw;
  }

  /** Starts again after `shutDown`, without live-restore: what ran has exited, and nobody was told. */
  async comeBack(startedAt: string) {
    for (const container of this.containers.values()) if (container.State.Running) this.exit(container, 143);
    Object.assign(this, { startedAt, now: new Date(Date.parse(startedAt) + 1).toISOString() });
    await this.listen();
  }

  exit(container: any, ExitCode: number) {
    Object.assign(container.State, { Running: false, ExitCode, FinishedAt: this.now });
    this.onChange?.(container);
    const event = { Type: 'container', Action: 'die', Actor: { Attributes: container.Config.Labels } };
    for (const subscriber of this.subscribers) subscriber.write(`${JSON.stringify(event)}\n`);
  }

  async #serve(request: http.IncomingMessage, response: http.ServerResponse) {
    const { pathname, searchParams } = new URL(request.url, 'http://engine');
    const route = pathname.replace(/^\/v1\.\d+/, '');
    const body = await text(request);
    this.requests.push({ line: `${request.method} ${route}`, url: request.url, body, headers: request.headers });
    this.openRequests += 1;
    response.on('close', () => this.openRequests--);
    await this.#frozen;
    const override = [...this.overrides].find(([ending]) => route.endsWith(ending))?.[1];
    if (override) return override(response, searchParams);
    if (route === '/events') {
      this.subscribers.add(response.on('close', () => this.subscribers.delete(response)));
      return response.flushHeaders();
    }
    const result = this.#route(route, searchParams, body);
    if (![...this.mutes].some((ending) => route.endsWith(ending))) answer(response, ...result);
  }

  /** As `docker run` would. */
  run(name: string, Config: any) {
    this.#create(name, { Labels: {}, ...Config });
    const container = this.containers.get(name);
    this.#start(container);
    return container;
  }

  makeNetwork(asked: any) {
    const network = { ...asked, Id: randomUUID(), Driver: asked.Driver ?? 'bridge' };
    this.networks.set(network.Id, network);
    return network;
  }

  makeVolume({ Name, Driver = 'local', DriverOpts }: any) {
    const Mountpoint = path.join(path.dirname(this.socket), 'engine', Name);
    mkdirSync(Mountpoint, { recursive: true });
    if (!this.volumes.has(Name)) this.volumes.set(Name, { Name, Driver, Options: DriverOpts, Mountpoint });
    return this.volumes.get(Name);
  }

  #route(route: string, query: URLSearchParams, body: string): [number, unknown?] {
    if (route === '/version' || route === '/_ping') return [200, this.version];
    if (route === '/info') return [200, this.info];
    if (route === '/networks/bridge') return [200, { Created: this.startedAt }];
    if (route.startsWith('/networks')) return this.#networkRoute(route.split('/').slice(2), query, body);
    if (route === '/volumes') return [200, { Volumes: [...this.volumes.values()] }];
    if (route === '/volumes/create') return [201, this.makeVolume(JSON.parse(body))];
    if (route.startsWith('/volumes/') && this.volumes.has(route.slice(9)))
      return [200, this.volumes.get(route.slice(9))];
    if (route === '/containers/create') return this.#create(query.get('name'), JSON.parse(body));
    if (route === '/containers/json') {
      return [
        200,
        [...this.containers]
          .filter(([, { Config }]) => matches(Config.Labels, query))
          .map(([name, container]) => ({
            ...container,
            Names: [`/${name}`],
            Labels: container.Config.Labels,
            ImageID: container.Config.Image,
            State: container.State.Running ? 'running' : 'exited',
            Status: container.State.Health ? `Up (${container.State.Health.Status})` : 'Up',
            Ports: container.State.Running ? portsOf(container) : [],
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
    if (action === 'start') return this.#start(container);
    if (action === 'rename') return this.#rename(name, query.get('name'));
    if (action === 'stop') this.exit(container, 143);
    else this.#delete(name, query.get('v') === 'true');
    return [204];
  }

  #network(subject: string) {
    return [...this.networks.values()].find(({ Id, Name }) => subject === Id || subject === Name);
  }

  /** Like an engine before 25, it lets two networks have one name. */
  #networkRoute([subject, action]: string[], query: URLSearchParams, body: string): [number, unknown?] {
    if (!subject) return [200, [...this.networks.values()].filter(({ Labels }) => matches(Labels, query))];
    if (subject === 'create') return [201, this.makeNetwork(JSON.parse(body))];
    const network = this.#network(subject);
    if (!network) return [404, { message: `network ${subject} not found` }];
    if (action === 'connect') {
      const { Container, EndpointConfig } = JSON.parse(body);
      const { NetworkSettings } = [...this.containers.values()].find(({ Id }) => Id === Container);
      NetworkSettings.Networks[network.Name] = { ...EndpointConfig, NetworkID: network.Id };
    } else if (this.requests.at(-1).line.startsWith('DELETE')) this.networks.delete(network.Id);
    return [200, network];
  }

  #start(container: any): [number, unknown?] {
    const gone = Object.values<any>(container.NetworkSettings.Networks).find(
      ({ NetworkID }) => NetworkID && !this.networks.has(NetworkID),
    );
    if (gone) return [404, { message: `network ${gone.NetworkID} not found` }];
    const taken = [...this.containers.values()].filter(({ State }) => State.Running).flatMap(portsOf);
    const clashes = (a) => taken.some((b) => a.PublicPort === b.PublicPort && a.Type === b.Type);
    if (portsOf(container).some(clashes)) return [500, { message: 'port is already allocated' }];
    Object.assign(container.State, { Running: true, StartedAt: this.now });
    this.onChange?.(container);
    return [204];
  }

  #rename(from: string, to: string): [number, unknown?] {
    if (this.containers.has(to)) return [from === to ? 400 : 409, { message: 'The name is already in use' }];
    this.containers.set(to, Object.assign(this.containers.get(from), { Name: `/${to}` })).delete(from);
    return [204];
  }

  #delete(name: string, takesVolumes: boolean) {
    const { Mounts } = this.containers.get(name);
    this.containers.delete(name);
    for (const { Name, isAnonymous } of Mounts) if (takesVolumes && isAnonymous) this.volumes.delete(Name);
  }

  #mountsOf({ Image, HostConfig }: any) {
    const asked = (HostConfig?.Mounts ?? []).filter(({ Type }) => Type === 'volume');
    const declared = Object.keys((this.images.get(Image) as any)?.Config?.Volumes ?? {});
    const rest = declared.filter((target) => !asked.some(({ Target }) => Target === target));
    return [...asked, ...rest.map((Target) => ({ Target }))].map(({ Source, Target, ReadOnly }) => {
      const { Name } = this.makeVolume({ Name: Source || randomBytes(32).toString('hex') });
      return { Name, Destination: Target, RW: !ReadOnly, isAnonymous: !Source };
    });
  }

  #create(name: string, Config: any): [number, unknown] {
    if (this.containers.has(name)) return [409, { message: 'The name is already in use' }];
    const State = {
      Running: false,
      OOMKilled: false,
      StartedAt: '0001-01-01T00:00:00Z',
      FinishedAt: '0001-01-01T00:00:00Z',
    };
    const endpoints = Object.entries<object>(Config.NetworkingConfig?.EndpointsConfig ?? {});
    if (endpoints.length > 1) return [400, { message: 'Container cannot be connected to network endpoints' }];
    const Networks = Object.fromEntries(
      endpoints.map(([net, rest]) => [net, { ...rest, NetworkID: this.#network(net)?.Id }]),
    );
    const Id = randomUUID();
    const made = { Id, Name: `/${name}`, Created: this.requests.length, Mounts: this.#mountsOf(Config) };
    this.containers.set(name, { ...made, State, Config, HostConfig: Config.HostConfig, NetworkSettings: { Networks } });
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
      dataDir: root,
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
