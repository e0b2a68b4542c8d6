import { Mutator } from '@roost/shared/testing/mutator';
import dns from 'dns-packet';
import { expect, test } from 'vitest';
import type { Directory } from '../directory.ts';
import { instance, nodes } from '../testing/small-cluster.ts';
import { framed, messagesOf } from './frames.ts';
import { respond } from './responder.ts';
import { zonesOf } from './zones.ts';

const instances = Array.from({ length: 40 }, (_, port) => instance('web', { port, tags: ['blue'] }));
const directory = { instances: async () => instances, nodes: async () => nodes, frontends: async () => [] };
const sources = {
  zones: zonesOf(directory as unknown as Directory),
  forward: () => expect.unreachable(),
  mayForwardFor: () => false,
};
const names = ['web.service.consul', 'blue.web.service.roost', '_web._tcp.service.consul', 'a.b.svc.cluster.local'];
const additionals = [{ name: '.', type: 'OPT', udpPayloadSize: 4096, options: [] }] as any;
const queries = names.flatMap((name) =>
  (['A', 'SRV'] as const).map((type) => dns.encode({ type: 'query', id: 7, questions: [{ name, type }], additionals })),
);

test('a damaged query is ignored, or gets a reply with its id that fits a datagram', async () => {
  const mutator = new Mutator(2000);
  let replies = 0;
  for (let run = 0; run < mutator.runs; run++) {
    for await (const query of messagesOf(mutator.inChunks(framed(mutator.bytes(mutator.pick(queries)))))) {
      const reply = await respond(query, 'udp', '127.0.0.1', sources);
      if (!reply) continue;
      replies += 1;
      expect(reply.readUInt16BE(), query.toString('hex')).toBe(query.readUInt16BE());
      expect(reply.length).toBeLessThanOrEqual(1232);
    }
  }
  expect(replies).toBeGreaterThan(mutator.runs / 20);
});
