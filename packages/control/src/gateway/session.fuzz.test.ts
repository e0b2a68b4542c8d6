import { Mutator } from '@roost/shared/testing/mutator';
import { sampleAgentFrames } from '@roost/shared/testing/sample-frames';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fuzzedApi } from '../api/testing/fuzzed-api.ts';
import { systemJob } from '../api/testing/test-api.ts';
import { listen } from '../listener/listen.ts';
import { recordIdentity } from '../security/identity.ts';
import { hashOf } from '../security/secrets.ts';
import { isOccupying } from '../state/lifecycle.ts';
import { Gateway } from './gateway.ts';
import { joinSecret } from './testing/test-gateway.ts';
import { helloOf, join } from './testing/wire-agent.ts';

const framesPerCluster = 200;
const mutator = new Mutator(400);
const rounds = Array.from({ length: Math.ceil(mutator.runs / framesPerCluster) }, (_, round) => round);

test.each(rounds)("an agent's nonsense, in any order, spoils no read and no later start (%i)", async () => {
  const api = await fuzzedApi(mutator);
  const warnings = vi.spyOn(api.log, 'warn');
  const { cluster, clock, log, keyring } = api;
  const hashes = { admin: hashOf('admin'), agent: hashOf(joinSecret), server: hashOf('server') };
  await cluster.execute((transaction) => recordIdentity(transaction, hashes));
  const timing = { pingIntervalMs: 10_000, nodeDownAfterMs: 30_000 };
  const gateway = new Gateway({ cluster, clock, log, keyring, ...timing, isDev: false });
  const listener = await listen('127.0.0.1', 0, undefined, log);
  listener.server.on('upgrade', (request, socket, head) => gateway.upgrade(request, socket, head));
  onTestFinished(() => listener.close());
  const hello = helloOf('faulty');
  const agent = await join(`http://127.0.0.1:${listener.port}`, joinSecret, hello);
  const facts = { ...hello.facts, meta: { a: 'b' }, reservedPorts: [22], volumes: [{ name: 'data', kind: 'volume' }] };

  for (let sent = 0; sent < framesPerCluster; sent++) {
    if (sent % 20 === 0) {
      agent.send({ type: 'facts', facts });
      const Job = systemJob(`job-${mutator.below(3)}`, {
        image: `dns:${sent}`,
        Type: mutator.pick(['system', 'service']),
      });
      Object.assign(Job.TaskGroups[0], { Networks: [{ DynamicPorts: [{ Label: 'http' }] }] });
      await api.send('/v1/jobs', { body: { Job } });
    }
    const own = cluster.state.allocationsOn(agent.id).filter(isOccupying);
    const frames = sampleAgentFrames(mutator.pick(own)?.id ?? agent.id);
    agent.socket.send(
      mutator.text(mutator.pick([...frames, hello, { type: 'facts', facts }, { type: 'facts', facts }])).toString(),
    );
    expect(await Promise.race([agent.ping(), agent.closed.then(() => warnings.mock.lastCall)])).toBeUndefined();
    for (const path of [`/v1/node/${agent.id}`, `/v1/node/${agent.id}/allocations`]) await api.send(path);
  }
  gateway.close();
  await api.expectSound();
});
