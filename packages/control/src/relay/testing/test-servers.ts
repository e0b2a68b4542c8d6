import { randomBytes, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { systemClock } from '@roost/shared/clock';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { onTestFinished } from 'vitest';
import { loneServerSet } from '../../autopilot/server-set.ts';
import { Cluster } from '../../cluster.ts';
import { Gateway } from '../../gateway/gateway.ts';
import { joinSecret } from '../../gateway/testing/test-gateway.ts';
import { listen } from '../../listener/listen.ts';
import { ensureCertificates } from '../../security/certificates.ts';
import { recordIdentity } from '../../security/identity.ts';
import { hashOf } from '../../security/secrets.ts';
import type { Leader } from '../../servers/leadership.ts';
import { MemoryStore } from '../../testing/memory-store.ts';
import { scratchFolder } from '../../testing/scratch-folder.ts';
import { keyBytes, keyringOf } from '../../variables/keyring.ts';
import { World } from '../../world.ts';
import { Front } from '../front.ts';

/** Fronts on real TLS sockets. The test says whom each takes for the leader, and moves their clock. */
export async function testServers() {
  const [clock, log, dataDir] = [new FakeClock(), createLogger('test', 'silent'), scratchFolder()];
  const certificates = await ensureCertificates(dataDir, ['127.0.0.1'], Date.now());
  const ca = readFileSync(certificates.caFile, 'utf8');
  const keyring = keyringOf(randomBytes(keyBytes));
  const hashes = { admin: hashOf('admin'), agent: hashOf(joinSecret), server: hashOf('server') };

  /** A server that accepts connections, and does only what the test makes it do. */
  async function bare(name: string) {
    const listener = await listen('127.0.0.1', 0, certificates, log);
    let closing: Promise<void> | undefined;
    const close = () => (closing ??= listener.close());
    onTestFinished(close);
    const url = `https://127.0.0.1:${listener.port}`;
    return { url, close, http: listener.server, asLeader: { kind: 'other', id: name, name, url } as Leader };
  }

  async function server(name: string) {
    const socket = await bare(name);
    const changes = new EventEmitter();
    const leadership = {
      leader: { kind: 'nobody' } as Leader,
      replica: Object.assign(new EventEmitter(), { world: new World(), lastContactMs: 1234 }),
      peers: { tls: { ca }, headers: {}, isPeer: () => false },
      seeThrough: <Result>(change: Promise<Result>) => change,
      onChange(listener: () => void) {
        changes.on('change', listener);
        return () => void changes.off('change', listener);
      },
    };
    const self = { name, address: '127.0.0.1', port: 4646, datacenter: 'dc1' };
    const access = { isDev: false, isAdmin: (token: string) => token === 'admin' } as const;
    const [servers, keyFiles] = [loneServerSet({ id: name, ...self }, clock), { dataDir, reload: async () => {} }];
    const front = new Front({ leadership, clock, log, keyring, self, access, servers, keyFiles });
    socket.http.on('request', front.request).on('upgrade', front.upgrade);
    onTestFinished(() => front.close());

    const follow = (leader: Leader) => {
      leadership.leader = leader;
      changes.emit('change');
    };
    async function lead() {
      const cluster = await Cluster.open({ store: new MemoryStore(), clock: systemClock, log, newId: randomUUID });
      await cluster.execute((transaction) => recordIdentity(transaction, hashes));
      const timing = { pingIntervalMs: 10_000, nodeDownAfterMs: 30_000 };
      const gateway = new Gateway({ cluster, clock: systemClock, log, keyring, ...timing, isDev: false });
      onTestFinished(() => {
        gateway.close();
        return cluster.close();
      });
      follow({ kind: 'self', lead: { cluster, gateway } });
      return cluster;
    }
    async function open(path: string, body?: object, token = 'admin') {
      const options = { ca, agent: false, method: body ? 'PUT' : 'GET', headers: { 'x-nomad-token': token } };
      const request = https.request(socket.url + path, options).end(body && JSON.stringify(body));
      const [response] = await once(request, 'response');
      request.on('error', () => {});
      return response as IncomingMessage;
    }
    async function send(...args: Parameters<typeof open>) {
      const response = await open(...args);
      const text = Buffer.concat(await response.toArray()).toString();
      return { status: response.statusCode, headers: response.headers, text };
    }
    return { ...socket, follow, lead, open, send, waiting: () => changes.listenerCount('change') };
  }

  return { clock, ca, bare, server };
}
