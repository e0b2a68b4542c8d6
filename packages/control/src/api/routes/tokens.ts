import { strings } from '@roost/shared/data';
import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import { roles, type WireToken } from '@roost/shared/wire/token';
import * as v from 'valibot';
import { type Caller, nameOfHolder } from '../../access/caller.ts';
import type { Rights, TokenRecord } from '../../access/records.ts';
import { createToken, newTokenSecret, requireToken, revokeToken } from '../../access/tokens.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { wireDate, wireIndexes } from '../wire/stamps.ts';

const access = 'operator';

export const tokenRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/acl/token/self', access: 'self', summary: "Describe the caller's token", handle: self },
  { method: 'GET', path: '/v1/acl/tokens', access, summary: 'List named tokens', handle: list },
  { method: 'PUT', path: '/v1/acl/token', access, summary: 'Create a named token', handle: create },
  { method: 'GET', path: '/v1/acl/token/:id', access, summary: 'Describe a named token', handle: read },
  { method: 'DELETE', path: '/v1/acl/token/:id', access, summary: 'Revoke a named token', handle: revoke },
];

const orderSchema = v.object({
  Name: v.string(),
  Role: v.nullish(v.picklist(roles)),
  Namespaces: v.nullish(strings, ['*']),
  ExpirationTTL: v.nullish(v.union([v.string(), v.number()])),
  ExpirationTime: v.nullish(v.string()),
  Type: v.nullish(v.string()),
  Policies: v.nullish(v.array(v.unknown()), []),
  Roles: v.nullish(v.array(v.unknown()), []),
});
type Order = v.InferOutput<typeof orderSchema>;

const maxLifeMs = 100 * 365 * 86_400_000;

async function self({ caller }: Call): Promise<Reply> {
  const token = wireSelf(caller);
  return json(token, Math.max(1, token.ModifyIndex));
}

function list(call: Call): Promise<Reply> {
  const prefix = call.query.text('prefix') ?? '';
  return readList<TokenRecord>(call, {
    topics: [topics.all('tokens')],
    order: { keyOf: ({ name }) => name },
    select: ({ state }) => [...state.table('tokens').values()].filter(({ id }) => id.startsWith(prefix)),
    show: (_, token) => wireToken(token),
  });
}

function read(call: Call): Promise<Reply> {
  return readOne(call, [topics.all('tokens')], ({ state }) => wireToken(requireToken(state, call.id)[1]));
}

async function create({ cluster, request, clock }: Call): Promise<Reply> {
  const body = await readBody(request, orderSchema);
  const role = body.Role ?? (body.Type === 'management' ? 'admin' : undefined);
  if (!role || body.Policies.length > 0 || body.Roles.length > 0) {
    throw new RoostError('unsupported', `A token has no policies, but one "Role": ${roles.join(', ')}.`, {
      hint: 'Create it with: roost token create -role ROLE NAME',
    });
  }
  const order = { name: body.Name, role, namespaces: body.Namespaces, expiresAtMs: expiryOf(body, clock.nowMs()) };
  const secret = newTokenSecret();
  const token = await cluster.execute((transaction) => createToken(transaction, order, secret));
  return json({ ...wireToken(token), SecretID: secret } satisfies WireToken, token.modifyIndex);
}

function revoke({ cluster, id }: Call): Promise<Reply> {
  return cluster.execute((transaction) => json(wireToken(revokeToken(transaction, id)), transaction.index));
}

/** Go's clients send a lifetime of 0 when they mean none. */
function expiryOf({ ExpirationTTL, ExpirationTime }: Order, nowMs: number): number | undefined {
  const lifeNs = typeof ExpirationTTL === 'string' ? parseDurationNs(ExpirationTTL || '0') : (ExpirationTTL ?? 0);
  if (lifeNs === 0 && !ExpirationTime) return undefined;
  const atMs = ExpirationTime ? Date.parse(ExpirationTime) : nowMs + Math.ceil((lifeNs ?? Number.NaN) / 1e6);
  if (atMs <= nowMs + maxLifeMs && !(ExpirationTime && lifeNs !== 0)) return atMs;
  throw new RoostError('invalid', 'The expiry of the token cannot be read, or is over 100 years away.', {
    hint: 'Give either an "ExpirationTTL" such as "720h", or an "ExpirationTime" such as "2030-01-31T12:00:00Z".',
  });
}

export function wireSelf({ holder, rights }: Caller): WireToken {
  if (holder.kind === 'named') return wireToken(holder.token);
  const AccessorID = holder.kind === 'task' ? holder.allocation.id : '';
  const times = { CreateTime: null, ExpirationTime: null, CreateIndex: 0, ModifyIndex: 0 };
  return { AccessorID, Name: nameOfHolder(holder), ...wireRights(rights()), ...times };
}

function wireToken(token: TokenRecord): WireToken {
  const times = { CreateTime: wireDate(token.createdAtMs), ExpirationTime: wireDate(token.expiresAtMs) };
  return { AccessorID: token.id, Name: token.name, ...wireRights(token), ...times, ...wireIndexes(token) };
}

/** Nomad's clients show the role as a policy. */
function wireRights(
  rights: Rights | undefined,
): Pick<WireToken, 'SecretID' | 'Type' | 'Policies' | 'Roles' | 'Global' | 'Role' | 'Namespaces'> {
  const { role = 'task', namespaces = [] } = rights ?? {};
  const isManagement = role === 'admin' && rights?.namespaces.includes('*');
  return {
    SecretID: '',
    Type: isManagement ? 'management' : 'client',
    Policies: isManagement ? null : [role],
    Roles: null,
    Global: true,
    Role: role,
    Namespaces: namespaces,
  };
}
