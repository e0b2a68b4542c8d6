import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { Cluster } from '@roost/control/cluster';
import { Gateway } from '@roost/control/gateway/gateway';
import { recordIdentity } from '@roost/control/security/identity';
import { hashOf } from '@roost/control/security/secrets';
import { keyBytes, keyringOf } from '@roost/control/variables/keyring';
import { RoostError } from '@roost/shared/errors';
import type { Upgrading } from '../edges/ws.ts';
import { Lifetime, Machine, type Surroundings } from './machine.ts';
import { ServerDisk } from './server-disk.ts';

export const joinSecret = 'the-secret-that-joins-a-simulated-agent';
const tokenHashes = { admin: hashOf('admin'), agent: hashOf(joinSecret), server: hashOf('server') };
const keyring = keyringOf(Buffer.alloc(keyBytes));
const head = Buffer.alloc(0);

/** The real cluster and gateway, with their default timings. */
export class Server extends Machine {
  readonly disk = new ServerDisk(this);
  /** Absent while it is down or starting. */
  cluster: Cluster | undefined;
  /** When it last loaded its state, by its own wall clock. */
  leadingSinceMs = 0;
  /** Its wall clock has run ahead of the alarms that it has set. */
  areAlarmsLate = false;
  #gateway: Gateway | undefined;

  constructor(surroundings: Surroundings) {
    super('server', surroundings);
  }

  start(): void {
    this.program = new Lifetime(this);
    this.program.onEnd(() => {
      this.cluster = undefined;
      this.#gateway = undefined;
    });
    this.#assemble().catch((error) => {
      if (error instanceof RoostError && error.code === 'unavailable') this.crash(1000);
      else this.trace.failWith(error, 'the server');
    });
  }

  cutPower(downMs: number): void {
    if (!this.program.isAlive) return;
    this.program.end('power cut');
    this.startAfter(downMs);
  }

  upgrade(url: URL, authorization: string, refuse: (why: string) => void, onAccepted: Upgrading['onAccepted']): void {
    if (!this.#gateway) {
      refuse('connect ECONNREFUSED');
      return;
    }
    const socket = { remoteAddress: url.hostname, onAccepted, end: refuse, destroy: () => {} };
    const chain = (): object => socket;
    Object.assign(socket, { on: chain, once: chain, resume: chain });
    const request = { url: url.pathname, headers: { authorization }, socket };
    this.#gateway.upgrade(request as unknown as IncomingMessage, socket as unknown as Duplex, head);
  }

  async #assemble(): Promise<void> {
    const { log, program: clock } = this;
    const cluster = await Cluster.open({ store: this.disk.open(), clock, log, newId: () => this.random.uuid() });
    const noteLoad = (): void => {
      this.leadingSinceMs = clock.nowMs();
      this.areAlarmsLate = false;
      this.disk.hasFailed = false;
    };
    noteLoad();
    cluster.on('reset', noteLoad);
    // Its callers log a failed assertion and carry on, which here must end the run.
    const execute = cluster.execute.bind(cluster);
    cluster.execute = (command) => {
      const done = execute(command);
      done.catch((error) => error instanceof RoostError || this.trace.failWith(error, 'the server'));
      return done;
    };
    await cluster.execute((transaction) => recordIdentity(transaction, tokenHashes));
    const timings = { pingIntervalMs: 10_000, nodeDownAfterMs: 30_000 };
    this.#gateway = new Gateway({ cluster, clock, log, keyring, ...timings, isDev: false });
    this.cluster = cluster;
  }
}
