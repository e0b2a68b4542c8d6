import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { AllocationReport } from '@roost/shared/allocation';
import { createLogger } from '@roost/shared/log';
import type { NodeFacts } from '@roost/shared/node';
import { isSameData } from '@roost/shared/same-data';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, onTestFinished } from 'vitest';
import { loneServerSet } from '../../autopilot/server-set.ts';
import { Cluster } from '../../cluster.ts';
import { registerNode } from '../../commands/nodes.ts';
import { recordReports } from '../../commands/reports.ts';
import { isOccupying } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import { MemoryStore } from '../../testing/memory-store.ts';
import { nodeFacts } from '../../testing/samples.ts';
import { keyBytes, keyringOf } from '../../variables/keyring.ts';
import { createApi } from '../app.ts';
import type { ApiParts } from '../route.ts';
import { call, type Options } from './call.ts';

export const credentialHash = 'hash-of-a-credential';

/** The API on a loopback port, over a real cluster. The test plays the agents, and moves the clock. */
export async function testApi(
  parts: Partial<Pick<ApiParts, 'access' | 'gateway' | 'servers' | 'keyring' | 'log'>> = {},
) {
  const clock = new CountingClock();
  const store = new MemoryStore();
  const { log = createLogger('test', 'silent') } = parts;
  const cluster = await Cluster.open({ store, clock, log, newId: randomUUID });
  const self = { name: 'one', address: '127.0.0.1', port: 4646, datacenter: 'dc1' };
  const gateway = { isConnected: () => false, openStream: () => expect.unreachable() };
  const keyring = keyringOf(randomBytes(keyBytes));
  const servers = loneServerSet({ id: randomUUID(), ...self }, clock);
  const keyFiles = { dataDir: '/nonexistent', reload: () => expect.unreachable() };
  const app = createApi({
    cluster,
    clock,
    log,
    keyring,
    self,
    servers,
    keyFiles,
    gateway,
    access: { isDev: true },
    ...parts,
  });
  const server = createServer(getRequestListener(app.fetch)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await cluster.close();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const send = (path: string, options?: Options) => call(url + path, options);
  const accepted = async (path: string, options?: Options) => {
    const response = await send(path, options);
    expect(response.status, response.text).toBe(200);
    return response.body;
  };

  return {
    url,
    clock,
    store,
    cluster,
    keyring,
    send,
    get: (path: string) => accepted(path),
    put: (path: string, body: unknown = {}) => accepted(path, { body }),
    async join(name: string, facts: Partial<NodeFacts> = {}) {
      const id = randomUUID();
      await cluster.execute((transaction) => registerNode(transaction, id, credentialHash, nodeFacts(name, facts)));
      return id;
    },
    /** Reports every allocation as having done what it was told, until nothing more is asked. */
    async obey() {
      // This loop never yields to a timer, so no test timeout could end it.
      for (let reports = 0; ; reports++) {
        expect(reports, 'reports until the cluster is at rest').toBeLessThan(10_000);
        const next = [...cluster.state.table('allocations').values()].find(
          (each) =>
            isOccupying(each) && !isSameData({ id: each.id, ...each.report, services: undefined }, reportOf(each)),
        );
        if (!next) return;
        await cluster.execute((transaction) => recordReports(transaction, next.nodeId, [reportOf(next)]));
      }
    },
  };
}

export function systemJob(id: string, { image = 'dns:1', update = {}, ...fields }: Record<string, any> = {}) {
  const Tasks = [{ Name: 'server', Driver: 'docker', Config: { image } }];
  return { ID: id, Type: 'system', TaskGroups: [{ Name: 'web', Update: update, Tasks }], ...fields };
}

const phases = { prepare: 'prepared', run: 'running', stop: 'complete' } as const;

function reportOf({ id, intent, trial, createdAtMs }: Allocation): AllocationReport {
  const isPassing = intent === 'run';
  const state = ({ prepare: 'pending', run: 'running', stop: 'dead' } as const)[intent];
  const events = [{ type: 'Received', atMs: createdAtMs + 0.5, message: 'Task received' }];
  return {
    id,
    phase: phases[intent],
    digests: {},
    isPassing,
    verdict: isPassing ? { trial, isHealthy: true } : undefined,
    tasks: [{ name: 'server', state, hasFailed: false, restarts: 0, events }],
    checks: [{ name: 'alive', service: 'web', status: isPassing ? 'passing' : 'pending', output: '' }],
  };
}

/** Shows which delays are being waited out, which is how a test knows that a request has parked or let go. */
class CountingClock extends FakeClock {
  readonly #waits = new Set<{ delayMs: number }>();

  waitsOf = (delayMs: number) => [...this.#waits].filter((wait) => wait.delayMs === delayMs).length;

  override after(delayMs: number, callback: () => void) {
    const wait = { delayMs };
    this.#waits.add(wait);
    const cancel = super.after(delayMs, () => {
      this.#waits.delete(wait);
      callback();
    });
    return () => {
      this.#waits.delete(wait);
      cancel();
    };
  }
}
