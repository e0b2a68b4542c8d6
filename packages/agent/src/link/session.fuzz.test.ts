import { parseJoinToken } from '@roost/shared/join-token';
import { createLogger } from '@roost/shared/log';
import { parseServerAddress } from '@roost/shared/server-address';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { Mutator, pollution } from '@roost/shared/testing/mutator';
import { sampleServerFrames } from '@roost/shared/testing/sample-frames';
import { expect, onTestFinished, test } from 'vitest';
import { openIdentity } from '../state/identity.ts';
import { assignment, httpCheck, piNode, service } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { scriptedServer } from '../testing/scripted-server.ts';
import { Link } from './link.ts';

const framesPerAgent = 100;
const mutator = new Mutator(200);
const rounds = Array.from({ length: Math.ceil(mutator.runs / framesPerAgent) }, (_, round) => round);

// The node's driver, folders and probes are fakes, so no damaged value is run or dialled.
test.each(rounds)('an agent that is sent nonsense still runs what it is told next (%i)', async () => {
  const [server, node, clock] = [await scriptedServer(), await fakeNode(), new FakeClock()];
  const link = new Link({
    servers: [parseServerAddress(server.address, false)],
    token: parseJoinToken(server.token),
    identity: await openIdentity(scratchFolder()),
    runner: node.runner,
    serveRequest: () => expect.unreachable(),
    router: { apply: async () => {} },
    hostOrders: { follow: async () => {} },
    clock,
    log: createLogger('test', 'silent'),
    facts: () => piNode,
  });
  onTestFinished(() => link.close());
  link.open();
  await link.connected;

  /** A frame that is not text is answered in its turn. Hanging up is also a fair answer to nonsense. */
  const roundTrip = async () => {
    const answers = () => server.received('error').filter(({ message }) => message.includes('binary')).length;
    const before = answers();
    const ask = async () => {
      if (answers() > before) return true;
      server.sendRaw(Buffer.of(0));
      await clock.advance(200);
      return false;
    };
    await expect.poll(ask, { interval: 2 }).toBe(true);
  };
  const id = (number: number) => `00000000-0000-4000-8000-00000000000${number}`;
  const ports = [{ label: 'http', hostPort: 8080 }];
  const stamp = { clusterId: server.clusterId, generation: 0, index: 1 };
  for (let sent = 0; sent < framesPerAgent; sent++) {
    const intent = mutator.pick(['prepare', 'run', 'run'] as const);
    const sample = assignment({ id: id(mutator.below(4)), intent, ports, services: [service(httpCheck())] });
    const set = { stamp, assignments: [sample], stopping: [id(mutator.below(6))], retained: [id(mutator.below(6))] };
    const damaged = { type: 'desired', set: { ...set, assignments: [mutator.structure(sample)] } };
    const other = mutator.text(mutator.pick(sampleServerFrames(set, sample.id))).toString();
    server.sendRaw(mutator.below(2) ? JSON.stringify(damaged) : other);
    await roundTrip();
    await node.wait(mutator.pick([0, 20]));
  }

  const last = assignment();
  const newest = { ...stamp, generation: Number.MAX_VALUE, index: Number.MAX_VALUE };
  server.desire([last], { stamp: newest });
  await roundTrip();
  await node.wait(100);
  expect(node.state(last)).toBe('running');
  await node.restart();
  expect(node.state(last)).toBe('running');
  expect([...node.errors, ...pollution()]).toEqual([]);
});
