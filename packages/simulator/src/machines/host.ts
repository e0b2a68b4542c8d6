import { openHostOrders } from '@roost/agent/host/host-orders';
import { Link } from '@roost/agent/link/link';
import type { Folders } from '@roost/agent/runner/folders';
import { NodeRunner } from '@roost/agent/runner/node-runner';
import { openIdentity } from '@roost/agent/state/identity';
import { StateFile } from '@roost/agent/state/state-file';
import { FakeDriver } from '@roost/agent/testing/fake-driver';
import type { NodeFacts } from '@roost/shared/node';
import type { DesiredSet } from '@roost/shared/protocol';
import { behaviourOf, type Container, Engine, imageIn } from './engine.ts';
import { Lifetime, Machine, type Surroundings } from './machine.ts';
import { joinSecret, type Server } from './server.ts';
import { Uplink } from './uplink.ts';

/** Told of what really happens on a host, as it happens. */
export interface HostObserver {
  onDesiredSet(host: Host, set: DesiredSet): void;
  onStart(host: Host, container: Container, hadCompleted: boolean): void;
  /** The agent has stopped it. */
  onStop(host: Host, container: Container): void;
  onHostChange(host: Host, what: string): void;
  onPowerCut(host: Host): void;
}

/** A node: a disk and an engine that last, and the real agent, put together as `startAgent` does it. */
export class Host extends Machine {
  readonly files = new Map<string, string>();
  readonly engine: Engine;
  readonly uplink: Uplink;
  readonly observer: HostObserver;
  facts: NodeFacts;
  boot: Lifetime;
  /** Empty until its agent has made one. */
  nodeId = '';
  readonly #folders = memoryFolders();
  #boots = 0;

  constructor(facts: NodeFacts, server: Server, observer: HostObserver, surroundings: Surroundings) {
    super(facts.name, surroundings);
    this.facts = facts;
    this.observer = observer;
    this.boot = this.program;
    this.engine = new Engine(this);
    this.uplink = new Uplink(this, server, surroundings);
  }

  start(): void {
    if (!this.boot.isAlive) {
      this.boot = new Lifetime(this);
      this.files.set(`/${this.name}/boot-id`, `boot-${++this.#boots}`);
    }
    this.program = new Lifetime(this);
    this.program.onEnd(() => void this.engine.close());
    this.#assemble().catch((error) => this.trace.failWith(error, `the agent of ${this.name}`));
  }

  reboot(downMs: number): void {
    if (!this.boot.isAlive) return;
    this.program.end('power cut');
    this.boot.end('power cut');
    this.observer.onPowerCut(this);
    this.engine.interruptAll();
    // A start that was due after a crash of the agent is called off.
    this.program = this.boot;
    this.startAfter(downMs);
  }

  async #assemble(): Promise<void> {
    const { name, log, engine, program: clock } = this;
    const dataDir = `/${name}/data`;
    const bootIdFile = `/${name}/boot-id`;
    const facts = (): NodeFacts => this.facts;
    const identity = await openIdentity(dataDir, { place: name, boot: `${name} ${this.#boots}` });
    this.nodeId = identity.current().nodeId;
    const stateFile = await StateFile.open(dataDir, clock, log, this.files.get(bootIdFile));
    const hostOrders = await openHostOrders({
      folder: `${dataDir}/host`,
      isAllowed: true,
      settings: { root: `/${name}/root`, rebootCommand: 'reboot', bootIdFile },
      clock,
      log,
      onReport: (report) => link.reportHost(report),
    });
    const runner = new NodeRunner(stateFile.initial, {
      clock,
      log,
      drivers: { docker: engine, raw_exec: new FakeDriver(clock) },
      probe: async (_, { port }) => this.#probe(port),
      lookups: { watch: () => ({ answer: undefined, stop: () => {} }) },
      server: () => undefined,
      resolver: async () => undefined,
      random: () => this.random.fraction(),
      folders: this.#folders,
      node: () => ({ ...this.facts, id: this.nodeId }),
      searchPath: undefined,
      store: (state) => stateFile.save(state),
      onReports: (reports) => link.report(reports),
      onFingerprintChange: () => link.sendFacts(),
    });
    const apply = runner.apply.bind(runner);
    runner.apply = (set) => {
      this.observer.onDesiredSet(this, set);
      return apply(set);
    };
    const link: Link = new Link({
      serveRequest: () => {
        throw new Error('The simulator opens no streams.');
      },
      servers: [new URL(`http://${name}`)],
      token: { caFingerprint: '', secret: joinSecret },
      identity,
      facts,
      runner,
      router: { apply: async () => {} },
      hostOrders,
      clock,
      log,
    });
    await runner.open();
    await hostOrders.follow(undefined);
    link.open();
    await link.failed;
  }

  #probe(port: number): void {
    const listener = this.engine.running().find(({ launch }) => launch.ports.some(({ hostPort }) => hostPort === port));
    if (!listener || behaviourOf(imageIn(listener.launch)) === 'sick') throw new Error('connection refused');
  }
}

function memoryFolders(): Folders {
  const ids = new Set<string>();
  const nothing = async (): Promise<void> => {};
  return {
    locate: () => ({ task: '/task', alloc: '/alloc', local: '/task/local', secrets: '/task/secrets' }),
    make: async (id) => void ids.add(id),
    makeBindSources: nothing,
    parkDisk: nothing,
    claimDisk: nothing,
    abandonDisk: nothing,
    remove: async (id) => void ids.delete(id),
    list: async () => [...ids],
  };
}
