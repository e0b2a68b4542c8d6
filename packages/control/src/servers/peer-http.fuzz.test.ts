import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { Mutator, pollution } from '@roost/shared/testing/mutator';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { readMessage } from './peer-http.ts';
import { meetingSchema, outlookSchema, pingSchema, pongSchema } from './peer-protocol.ts';

const contact = { id: 'a', name: 'one', url: 'https://127.0.0.1:1', etcdUrl: 'https://127.0.0.1:2' };
const facts = { ...contact, datacenter: 'dc1', zone: '', version: '1', upgradeVersion: '', etcdPeerUrl: contact.url };
const member = { id: '1', hasStarted: true, members: [{ name: 'one', peerUrl: contact.url }] };
const stamp = { generation: 0, term: 1, sequence: 2 };
const samples: [v.GenericSchema, object][] = [
  [pingSchema, { to: 'a', from: 'b', stamp, servers: [contact], member, variablesKeyHash: 'hash' }],
  [pongSchema, { facts, revision: 1, index: 1, rotations: [{ token: 'admin', from: 'a', to: 'b' }] }],
  [outlookSchema, { hasLeader: true, servers: [contact] }],
  [meetingSchema, { kind: 'fresh', ...contact, expectedServers: 3, choice: contact, knownUrls: [contact.url] }],
];

const messageOf = (chunks: AsyncIterable<Buffer> | Iterable<Buffer>) =>
  Readable.from(chunks, { objectMode: false }) as IncomingMessage;

test("a peer's damaged message is refused without being quoted, or has the right shape", async () => {
  const mutator = new Mutator(400);
  let accepted = 0;
  for (let run = 0; run < mutator.runs; run++) {
    const [schema, sample] = mutator.pick(samples);
    await readMessage(messageOf(mutator.inChunks(mutator.text(sample))), schema).then(
      (body) => {
        accepted += 1;
        expect(v.is(schema, JSON.parse(JSON.stringify(body)))).toBe(true);
      },
      (error) => expect(error.message).toBe('its message is not one that this version of Roost knows'),
    );
  }
  expect(accepted).toBeGreaterThan(mutator.runs / 20);
  expect(pollution()).toEqual([]);
});

test('a message with no end is refused', async () => {
  function* endless() {
    for (;;) yield Buffer.alloc(65_536, ' ');
  }
  await expect(readMessage(messageOf(endless()), pingSchema)).rejects.toThrow('too large');
});
