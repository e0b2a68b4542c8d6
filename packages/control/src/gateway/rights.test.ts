import { lookupSchema } from '@roost/shared/lookup';
import { agentFrameSchema, streamWindowBytes } from '@roost/shared/protocol';
import { streamKinds } from '@roost/shared/stream-requests';
import { expect, test } from 'vitest';
import { findInstances } from '../catalog/registrations.ts';
import { purgeNode } from '../commands/nodes.ts';
import { joinSecret } from './testing/test-gateway.ts';
import { type Agent, nextOf, reportsOf, twoNodes } from './testing/two-nodes.ts';
import { connect, join } from './testing/wire-agent.ts';

type Scene = Awaited<ReturnType<typeof twoNodes>>;
/** `acts` on what is a's, or reads it. `idle` does neither. `refused` gets an error. `cut` loses its socket. */
type Outcome = 'acts' | 'idle' | 'refused' | 'cut';

const senders: Record<string, (scene: Scene) => Agent | Promise<Agent>> = {
  'the join token, before hello': ({ url }) => connect(url, joinSecret),
  "a's credential, before hello": ({ url, a }) => connect(url, a.hello.credential),
  "b's credential, before hello": ({ url, b }) => connect(url, b.hello.credential),
  a: ({ a }) => a,
  b: ({ b }) => b,
  'b, purged after it connected': async ({ url, b, cluster }) => {
    const agent = await connect(url, b.hello.credential);
    await cluster.execute((transaction) => purgeNode(transaction, b.id));
    await b.closed;
    return agent;
  },
};

const variablesOf = (allocationId: string, path: string, fields: object = {}) => {
  return { kind: 'variables', allocationId, task: 'main', namespace: 'default', path, isPrefix: false, ...fields };
};
const asking = (lookup: object) => ({ type: 'lookups', lookups: [{ id: 1, lookup }] });
const once = (ofA: Outcome, ofB: Outcome): Outcome[] => ['cut', 'cut', 'cut', ofA, ofB, 'cut'];

/** Each frame carries a's ids, and each outcome belongs to the sender in the same place. */
const frames: Record<string, [frame: (scene: Scene, sender: string) => object, outcomes: Outcome[]]> = {
  hello: [
    ({ a, b }, sender) => ({ ...a.hello, credential: (sender.startsWith('a') ? a : b).hello.credential }),
    ['cut', 'acts', 'cut', 'refused', 'refused', 'cut'],
  ],
  facts: [
    ({ a }) => {
      const volumes = [{ name: 'data', kind: 'volume' }];
      return { type: 'facts', nodeId: a.id, facts: { ...a.hello.facts, id: a.id, volumes } };
    },
    once('acts', 'cut'),
  ],
  reports: [({ a }) => reportsOf(a.allocationId, { phase: 'failed' }), once('acts', 'idle')],
  'host-report': [
    ({ attemptId }) => ({ type: 'host-report', report: { attemptId, step: 'verify', outcome: 'failed', output: 'x' } }),
    once('acts', 'idle'),
  ],
  routed: [() => ({ type: 'routed', index: 99 }), once('idle', 'idle')],
  lookups: [({ a }) => asking(variablesOf(a.allocationId, 'nomad/jobs/a')), once('acts', 'idle')],
  answered: [() => ({ type: 'answered', index: 99 }), once('idle', 'idle')],
  'stream-data': [() => ({ type: 'stream-data', streamId: 1, base64: 'aGk=' }), once('acts', 'refused')],
  'stream-taken': [() => ({ type: 'stream-taken', streamId: 1, bytes: streamWindowBytes }), once('acts', 'refused')],
  'stream-end': [() => ({ type: 'stream-end', streamId: 1 }), once('acts', 'refused')],
  error: [() => ({ type: 'error', code: 'invalid', message: 'x' }), Array(6).fill('idle')],
};

test('the table has every type of frame that an agent can send, and no other', () => {
  expect(Object.keys(frames).sort()).toEqual(
    agentFrameSchema.options.map(({ entries }) => entries.type.literal).sort(),
  );
});

test.for(Object.keys(frames))('only its own node can act on a node with the frame "%s"', async (type) => {
  const [frameOf, expected] = frames[type];
  const outcomes: Outcome[] = [];
  for (const [name, senderIn] of Object.entries(senders)) {
    const scene = await twoNodes();
    outcomes.push(await outcomeOf(scene, await senderIn(scene), frameOf(scene, name)));
  }
  expect(outcomes).toEqual(expected);
});

async function outcomeOf(scene: Scene, sender: Agent, frame: object): Promise<Outcome> {
  const { a, cluster, gateway, signal } = scene;
  const stream = { chunks: 0, isOver: false, inputs: 0 };
  async function* input() {
    for (; ; stream.inputs++) yield Buffer.alloc(streamWindowBytes);
  }
  const logs = { kind: 'logs', allocationId: a.allocationId, task: 'main', source: 'stdout' } as const;
  const reading = async () => {
    const request = { ...logs, follow: true, origin: 'start', offsetBytes: 0 } as const;
    for await (const _ of gateway.openStream(a.id, request, signal, input())) stream.chunks++;
  };
  const end = () => Object.assign(stream, { isOver: true });
  reading().then(end, end);
  await nextOf(a, 'stream-open');
  const settle = async (agent: Agent) => {
    // The second round is behind whatever the first one's write led to.
    for (let round = 0; round < 2; round++) {
      if (agent.socket.readyState === agent.socket.OPEN) await Promise.race([agent.ping(), agent.closed]);
      else await agent.closed;
      await cluster.execute(() => {});
    }
  };
  await settle(a);
  const whatIsOfA = () => JSON.stringify([cluster.state.node(a.id), cluster.state.allocationsOn(a.id), stream]);
  const before = whatIsOfA();
  let heard = '';
  sender.socket.on('message', (text) => {
    heard += text;
  });
  sender.send(frame);
  await settle(sender);
  if (whatIsOfA() !== before || heard.includes('secret of a')) return 'acts';
  if (sender.socket.readyState !== sender.socket.OPEN) return 'cut';
  return heard.includes('"type":"error"') ? 'refused' : 'idle';
}

/** What b is told when it asks about a. The catalog is the whole cluster's, since any node may call any service. */
const lookups: Record<string, [lookup: (scene: Scene) => object, answer: object]> = {
  instances: [() => ({ kind: 'instances' }), { kind: 'instances', instances: [] }],
  nodes: [() => ({ kind: 'nodes' }), { kind: 'nodes', nodes: ['a', 'b'].map((name) => ({ ...publicFacts(), name })) }],
  frontends: [() => ({ kind: 'frontends' }), { kind: 'frontends', frontends: [] }],
  variables: [({ a }) => variablesOf(a.allocationId, 'nomad/jobs/a'), { kind: 'refused', message: expect.any(String) }],
};

function publicFacts() {
  return { id: expect.any(String), address: '127.0.0.1', datacenter: 'dc1', meta: {} };
}

async function answerTo(agent: Agent, lookup: object) {
  agent.send({ type: 'lookups', lookups: [] });
  agent.send(asking(lookup));
  for (;;) for (const { answer } of (await nextOf(agent, 'answers')).answers) return answer;
}

test('every kind of lookup tells a node only what all may know, even while its owner asks the same', async () => {
  expect(Object.keys(lookups).sort()).toEqual(lookupSchema.options.map(({ entries }) => entries.kind.literal).sort());
  const scene = await twoNodes();
  for (const [lookupIn, answer] of Object.values(lookups)) {
    await answerTo(scene.a, lookupIn(scene));
    expect(await answerTo(scene.b, lookupIn(scene))).toEqual(answer);
  }
});

test('a node reads no variable that its own tasks may not, whatever it puts into a lookup', async () => {
  const { a, b, put } = await twoNodes();
  for (const path of ['nomad/jobs/b/main/gone', 'nomad/jobs/b/main/main/below', 'secrets/db'])
    await put(path, 'hidden');
  const told = async (path: string, fields?: object) => {
    const { variables = [] } = await answerTo(b, variablesOf(b.allocationId, path, fields));
    return variables.map(({ items }) => items.value);
  };
  expect(await told('', { isPrefix: true })).toEqual(['secret of b']);
  expect(await told('nomad/jobs/a')).toEqual([]);
  expect(await told('secrets/db')).toEqual([]);
  expect(await told('nomad/jobs/b', { namespace: 'other' })).toEqual([]);
  expect(await told('nomad/jobs/b/main/gone', { task: 'gone' })).toEqual([]);
  expect(await told('nomad/jobs/b/main/main/below', { task: 'main/below' })).toEqual([]);
  expect(JSON.stringify(b.set)).toContain('secret of b');
  expect(JSON.stringify(b.set)).not.toMatch(new RegExp(`secret of a|${a.allocationId}`));
});

const listedStreamKinds = `logs exec list-files stat-file read-file restart signal task-usage host-usage upload
  import-volume export-volume delete-volume`.split(/\s+/);

test('every kind of stream is opened only by the server, and answered only by the node that it asked', async () => {
  expect(listedStreamKinds).toEqual(streamKinds);
  const { url, gateway, signal, ...nodes } = await twoNodes();
  const [a, b] = await Promise.all(
    [nodes.a, nodes.b].map(({ hello }) => join(url, hello.credential, { ...hello, streamKinds } as any)),
  );
  const heardByB: string[] = [];
  b.socket.on('message', (text) => heardByB.push(JSON.parse(String(text)).type));
  for (const kind of listedStreamKinds) {
    const request: any = { kind, allocationId: nodes.a.allocationId };
    b.send({ type: 'stream-open', streamId: 1, request });
    // Both nodes now have a stream of the same number.
    const [ofA, ofB] = [a, b].map(({ id }) =>
      gateway
        .openStream(id, request, AbortSignal.any([signal]))
        [Symbol.asyncIterator]()
        .next(),
    );
    const streamId = listedStreamKinds.indexOf(kind) + 1;
    b.send({ type: 'stream-data', streamId, base64: btoa('from b') });
    b.send({ type: 'stream-end', streamId });
    expect(String((await ofB).value)).toBe('from b');
    a.send({ type: 'stream-data', streamId, base64: btoa('from a') });
    expect(String((await ofA).value)).toBe('from a');
  }
  await b.ping();
  const count = (type: string) => heardByB.filter((each) => each === type).length;
  expect([count('error'), count('stream-open')]).toEqual([streamKinds.length, streamKinds.length]);
});

test("a node cannot take another's name or credential, but may take a free name", async () => {
  const { url, a, b, statuses, cluster } = await twoNodes();
  const hello = async (bearer: string, fields: object) => (await connect(url, bearer)).ask({ ...b.hello, ...fields });
  const { credential, facts } = b.hello;
  expect((await hello(credential, { facts: a.hello.facts })).message).toContain('another has that name');
  expect((await hello(credential, { credential: a.hello.credential })).code).toBe('forbidden');
  expect((await hello(joinSecret, { nodeId: crypto.randomUUID() })).code).toBe('forbidden');
  expect((await hello(credential, { facts: { ...facts, name: 'c' } })).type).toBe('welcome');
  expect(Object.keys(statuses())).toEqual(['a', 'c']);

  await cluster.execute((transaction) => purgeNode(transaction, b.id));
  await expect(connect(url, credential)).rejects.toThrow('401');
});

test('a report about its own allocation registers and pins only what that job declares', async () => {
  const { b, cluster } = await twoNodes();
  const [own, foreign] = ['1', '2'].map((digit) => `sha256:${digit.repeat(64)}`);
  b.send(reportsOf(b.allocationId, { digests: { 'b:1': own, 'a:1': foreign } }));
  const tags = ['plain', 'rack=7', 'traefik.http.routers.a.rule=Host(`a`)'];
  const services = ['a-0', 'b-0'].map((name) => ({ name, address: '::1', port: 80, tags, meta: {}, isHealthy: true }));
  b.send(reportsOf(b.allocationId, { phase: 'running', isPassing: true, services }));
  await expect.poll(() => findInstances(cluster.state, {})).toMatchObject([{ name: 'b-0', tags: ['plain', 'rack=7'] }]);
  expect(cluster.state.version('default/b', 0).digests).toEqual({ 'b:1': own });
});
