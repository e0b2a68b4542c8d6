import { randomBytes, randomUUID } from 'node:crypto';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { onTestFinished } from 'vitest';
import { Cluster } from '../../cluster.ts';
import { listen } from '../../listener/listen.ts';
import { recordIdentity } from '../../security/identity.ts';
import { hashOf } from '../../security/secrets.ts';
import type { Store } from '../../store/store.ts';
import { MemoryStore } from '../../testing/memory-store.ts';
import { keyBytes, keyringOf } from '../../variables/keyring.ts';
import { Gateway } from '../gateway.ts';
import { helloOf, join } from './wire-agent.ts';

export const joinSecret = 'the-secret-that-joins-an-agent-to-it';

/** A gateway on a real socket, with a clock and a disk that the test controls. */
export async function testGateway(store = new MemoryStore()) {
  const [clock, log] = [new FakeClock(), createLogger('test', 'silent')];
  let disk = Promise.resolve();
  const slowStore: Store = {
    load: () => store.load(),
    write: (commit) => disk.then(() => store.write(commit)),
    close: () => store.close(),
  };
  const cluster = await Cluster.open({ store: slowStore, clock, log, newId: randomUUID });
  const hashes = { admin: hashOf('admin'), agent: hashOf(joinSecret), server: hashOf('server') };
  await cluster.execute((transaction) => recordIdentity(transaction, hashes));
  const keyring = keyringOf(randomBytes(keyBytes));
  const gateway = new Gateway({
    cluster,
    clock,
    log,
    keyring,
    pingIntervalMs: 10_000,
    nodeDownAfterMs: 30_000,
    isDev: false,
  });
  const listener = await listen('127.0.0.1', 0, undefined, log);
  listener.server.on('upgrade', (request, socket, head) => gateway.upgrade(request, socket, head));
  onTestFinished(async () => {
    gateway.close();
    await Promise.all([listener.close(), cluster.close()]);
  });
  const url = `http://127.0.0.1:${listener.port}`;
  return {
    url,
    store,
    clock,
    cluster,
    gateway,
    keyring,
    join: (name: string) => join(url, joinSecret, helloOf(name)),
    statuses: () =>
      Object.fromEntries([...cluster.state.table('nodes').values()].map((node) => [node.name, node.status])),
    /** Holds back every write until the returned function is called. */
    stallDisk() {
      let release = () => {};
      disk = new Promise((resolve) => {
        release = resolve;
      });
      return release;
    },
  };
}
