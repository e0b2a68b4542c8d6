import { isIP } from 'node:net';
import dns, { type Answer, type Packet, type Question } from 'dns-packet';
import type { Target, Zones } from './zones.ts';

export type Transport = 'udp' | 'tcp';

export interface Sources {
  readonly zones: Zones;
  /** Rejects when no upstream server answers. */
  forward(query: Buffer, transport: Transport): Promise<Buffer>;
  mayForwardFor(client: string): boolean;
}

const codes = { ok: 0, malformed: 1, failed: 2, noSuchName: 3, notImplemented: 4, refused: 5 } as const;
const opcodeBits = 0x7800;
const plainUdpBytes = 512;
/** What crosses any network in one piece. */
const largestUdpBytes = 1232;

/** The reply to one message, if it deserves one. */
export async function respond(
  message: Buffer,
  transport: Transport,
  client: string,
  sources: Sources,
): Promise<Buffer | undefined> {
  const query = decodeQuery(message);
  if (!query) return undefined;
  const mayForward = sources.mayForwardFor(client);
  const edns = query.additionals?.find((record) => record.type === 'OPT');
  const udpBytes = Math.min(Math.max(edns?.udpPayloadSize ?? 0, plainUdpBytes), largestUdpBytes);
  const reply = (flags: number, records: Packet = {}): Buffer => {
    const echoed = (query.flags ?? 0) & (dns.RECURSION_DESIRED | opcodeBits);
    const header = { id: query.id, flags: flags | echoed | (mayForward ? dns.RECURSION_AVAILABLE : 0) };
    const packet = { type: 'response', ...header, questions: query.questions?.slice(0, 1), ...records } as const;
    return encodeWithin(transport === 'udp' ? udpBytes : 0xffff, packet, edns ? [ednsRecord] : []);
  };

  const [question, another] = query.questions ?? [];
  if ((query.flags ?? 0) & opcodeBits) return reply(codes.notImplemented);
  if (!question || another) return reply(codes.malformed);
  const name = question.name.toLowerCase();
  const [suffix, zone] = [...sources.zones].find(([each]) => `.${name}`.endsWith(`.${each}`)) ?? [];
  try {
    if (!suffix || !zone) return mayForward ? await sources.forward(message, transport) : reply(codes.refused);
    const targets = await zone(name.slice(0, -suffix.length).split('.').slice(0, -1));
    const { answers, additionals } = recordsOf(question, shuffled(targets ?? []));
    const [alias] = answers;
    // A client's resolver does not follow an alias by itself.
    if (alias?.type === 'CNAME' && mayForward) answers.push(...(await follow(alias.data, question, sources)));
    const authorities = answers.length > 0 ? [] : [startOfAuthority(suffix)];
    return reply(dns.AUTHORITATIVE_ANSWER | (targets ? codes.ok : codes.noSuchName), {
      answers,
      authorities,
      additionals,
    });
  } catch {
    return reply(codes.failed);
  }
}

function decodeQuery(message: Buffer): Packet | undefined {
  try {
    const packet = dns.decode(message);
    return packet.type === 'query' ? packet : undefined;
  } catch {
    return undefined;
  }
}

function recordsOf({ name, type }: Question, targets: readonly Target[]): Record<'answers' | 'additionals', Answer[]> {
  if (type === 'SRV') {
    const services = targets.flatMap(({ address, service }) => (service ? [{ address, ...service }] : []));
    const hosts = new Map(services.map(({ host, address }) => [host, address]));
    return {
      answers: services.map(({ host, port }) => ({
        name,
        type,
        ttl: 0,
        data: { priority: 1, weight: 1, port, target: host },
      })),
      additionals: [...hosts].flatMap(([host, address]) => addressRecords(host, address)),
    };
  }
  const addresses = [...new Set(targets.map(({ address }) => address))];
  const records = addresses.flatMap((address) => addressRecords(name, address));
  const [host] = addresses;
  if (host && records.length === 0) return { answers: [{ name, type: 'CNAME', ttl: 0, data: host }], additionals: [] };
  return { answers: records.filter((record) => [record.type, 'ANY'].includes(type)), additionals: [] };
}

function addressRecords(name: string, address: string): Answer[] {
  const family = isIP(address);
  return family ? [{ name, type: family === 4 ? 'A' : 'AAAA', ttl: 0, data: address }] : [];
}

async function follow(name: string, { type }: Question, sources: Sources): Promise<Answer[]> {
  const query = dns.encode({ type: 'query', flags: dns.RECURSION_DESIRED, questions: [{ name, type }] });
  return dns.decode(await sources.forward(query, 'udp')).answers ?? [];
}

/** Tells caches to keep a negative answer for no time at all. */
function startOfAuthority(name: string): Answer {
  const times = { serial: 1, refresh: 3600, retry: 600, expire: 86_400, minimum: 0 };
  return { name, type: 'SOA', ttl: 0, data: { mname: `ns.${name}`, rname: `hostmaster.${name}`, ...times } };
}

const ednsRecord: Answer = {
  name: '.',
  type: 'OPT',
  udpPayloadSize: largestUdpBytes,
  extendedRcode: 0,
  ednsVersion: 0,
  flags: 0,
  flag_do: false,
  options: [],
};

/** Hints go first. Answers that fit are kept, since some clients never ask again over TCP. */
function encodeWithin(limitBytes: number, packet: Packet, always: Answer[]): Buffer {
  const whole = { ...packet, additionals: [...(packet.additionals ?? []), ...always] };
  if (dns.encodingLength(whole) <= limitBytes) return dns.encode(whole);
  const { answers: all = [], flags = 0 } = packet;
  let roomBytes = limitBytes - dns.encodingLength({ ...packet, answers: [], additionals: always });
  const answers = all.filter((answer) => {
    roomBytes -= dns.encodingLength({ answers: [answer] }) - dns.encodingLength({});
    return roomBytes >= 0;
  });
  const truncation = answers.length < all.length ? dns.TRUNCATED_RESPONSE : 0;
  return dns.encode({ ...packet, flags: flags | truncation, answers, additionals: always });
}

function shuffled<Item>(items: readonly Item[]): Item[] {
  const drawn = items.map((item) => ({ item, lot: Math.random() }));
  return drawn.sort((a, b) => a.lot - b.lot).map(({ item }) => item);
}
