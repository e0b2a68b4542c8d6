import type { Data } from '@roost/shared/data';
import * as v from 'valibot';

// The gateway's JSON. Bytes are base64, 64-bit numbers are strings, and whatever is false, zero or empty is left out.

/** One key, or with `end` all from `key` up to but without `end`. */
export interface KeyRange {
  readonly key: string;
  readonly end?: string;
}

export type Operation =
  { readonly kind: 'put'; readonly key: string; readonly value: Buffer } | ({ readonly kind: 'delete' } & KeyRange);

export function prefixRange(prefix: string): Required<KeyRange> {
  return { key: prefix, end: prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1) };
}

export function encodeRange({ key, end }: KeyRange): { key: string; range_end: string | undefined } {
  return { key: toBase64(key), range_end: end && toBase64(end) };
}

export function encodeOperation(operation: Operation): object {
  return operation.kind === 'put'
    ? { request_put: { key: toBase64(operation.key), value: operation.value.toString('base64') } }
    : { request_delete_range: encodeRange(operation) };
}

function toBase64(text: string): string {
  return Buffer.from(text).toString('base64');
}

const count = v.pipe(v.optional(v.string(), '0'), v.transform(Number));
const flag = v.optional(v.boolean(), false);
const texts = v.optional(v.array(v.string()), []);
const bytes = v.pipe(
  v.optional(v.string(), ''),
  v.transform((text): Buffer => Buffer.from(text, 'base64')),
);

const pairSchema = v.pipe(
  v.object({ key: bytes, value: bytes, mod_revision: count }),
  v.transform(({ key, value, mod_revision }) => ({ key: key.toString(), value, revision: mod_revision })),
);
/** A key, its value, and the revision that last changed it. */
export type Pair = Readonly<v.InferOutput<typeof pairSchema>>;

export const rangeSchema = v.object({
  header: v.object({ revision: count }),
  kvs: v.optional(v.array(pairSchema), []),
  more: flag,
});

export const txnSchema = v.object({ header: v.object({ revision: count }), succeeded: flag });

const eventSchema = v.pipe(
  v.object({ type: v.optional(v.string()), kv: pairSchema }),
  v.transform(({ type, kv }) => ({ ...kv, isDeleted: type === 'DELETE' })),
);
export type KeyEvent = Readonly<v.InferOutput<typeof eventSchema>>;

export const watchSchema = v.object({
  result: v.object({ canceled: flag, compact_revision: count, events: v.optional(v.array(eventSchema), []) }),
});

export const statusSchema = v.pipe(
  v.object({
    header: v.object({ cluster_id: v.string(), member_id: v.string(), revision: count }),
    leader: v.optional(v.string()),
    raftTerm: count,
    raftIndex: count,
    dbSize: count,
    isLearner: flag,
  }),
  v.transform(({ header, leader, dbSize, ...rest }) => ({
    clusterId: header.cluster_id,
    memberId: header.member_id,
    /** Whom this member believes to lead. One that is cut off goes on naming itself for about 2 s. */
    leaderId: leader === '0' ? undefined : leader,
    revision: header.revision,
    sizeBytes: dbSize,
    ...rest,
  })),
);
export type MemberStatus = Data<typeof statusSchema>;

const memberSchema = v.pipe(
  v.object({ ID: v.string(), name: v.optional(v.string(), ''), peerURLs: texts, clientURLs: texts, isLearner: flag }),
  v.transform(({ ID, name, peerURLs, clientURLs, isLearner }) => ({
    /** Decimal, and too large for a number. */
    id: ID,
    /** Empty until the member has started for the first time, like `clientUrl`. */
    name,
    peerUrl: peerURLs[0] ?? '',
    clientUrl: clientURLs[0] ?? '',
    isLearner,
  })),
);
export type EtcdMember = Data<typeof memberSchema>;

export const membersSchema = v.object({ members: v.array(memberSchema) });
export const addedSchema = v.object({ member: memberSchema, members: v.array(memberSchema) });

const alarmSchema = v.object({ memberID: v.optional(v.string(), '0'), alarm: v.string() });
export type Alarm = Data<typeof alarmSchema>;
export const alarmsSchema = v.object({ alarms: v.optional(v.array(alarmSchema), []) });
