import { strings } from '@roost/shared/data';
import { jobKeyOf, partsOfJobKey } from '@roost/shared/job';
import { roles, type WireGrants } from '@roost/shared/wire/token';
import * as v from 'valibot';
import { grantRole, grantVariables, revokeRole, revokeVariables } from '../../access/grants.ts';
import type { GrantRecord } from '../../access/records.ts';
import type { Transaction } from '../../transaction.ts';
import { readList } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { flag, readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { jobKeyFilter, oneNamespaceIn } from '../scope.ts';
import { wireIndexes } from '../wire/stamps.ts';

const ofVariables = { method: 'PUT', access: 'write-secrets' } as const;
const ofRoles = { method: 'PUT', access: 'operator' } as const;

export const grantRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/grants', access: 'read', summary: 'List what jobs were granted', handle: list },
  {
    ...ofVariables,
    path: '/v1/grants/variables',
    summary: 'Let a job read more variables',
    handle: (call) => changeVariables(call, grantVariables),
  },
  {
    ...ofVariables,
    path: '/v1/grants/variables/revoke',
    summary: 'Take a grant of variables back',
    handle: (call) => changeVariables(call, revokeVariables),
  },
  { ...ofRoles, path: '/v1/grants/role', summary: "Give a role to a job's tasks", handle: giveRole },
  { ...ofRoles, path: '/v1/grants/role/revoke', summary: "Take a job's role back", handle: takeRole },
];

const jobSchema = v.object({ JobID: v.pipe(v.string(), v.minLength(1), v.maxLength(256)) });
const variablesSchema = v.object({
  ...jobSchema.entries,
  Path: v.string(),
  From: v.nullish(v.string()),
  Write: flag,
});
const roleSchema = v.object({ ...jobSchema.entries, Role: v.picklist(roles), Namespaces: v.nullish(strings) });

function list(call: Call): Promise<Reply> {
  const passes = jobKeyFilter(call.query);
  return readList<GrantRecord>(call, {
    topics: [topics.all('grants')],
    order: { keyOf: ({ jobKey }) => jobKey },
    select: ({ state }) => [...state.table('grants').values()].filter(({ jobKey }) => passes(jobKey)),
    show: (_, grants) => wireGrants(grants),
  });
}

async function changeVariables(call: Call, command: typeof grantVariables): Promise<Reply> {
  const { JobID, Path, From, Write } = await readBody(call.request, variablesSchema);
  const namespace = From || oneNamespaceIn(call.query, 'job');
  call.caller.require('write-secrets', namespace);
  const grant = { namespace, pattern: Path, isWritable: Write };
  return change(call, JobID, (transaction, jobKey) => command(transaction, jobKey, grant));
}

async function giveRole(call: Call): Promise<Reply> {
  const { JobID, Role, Namespaces } = await readBody(call.request, roleSchema);
  const rights = { role: Role, namespaces: Namespaces ?? [oneNamespaceIn(call.query, 'job')] };
  return change(call, JobID, (transaction, jobKey) => grantRole(transaction, jobKey, rights));
}

async function takeRole(call: Call): Promise<Reply> {
  return change(call, (await readBody(call.request, jobSchema)).JobID, revokeRole);
}

function change(
  call: Call,
  jobId: string,
  command: (transaction: Transaction, jobKey: string) => void,
): Promise<Reply> {
  const jobKey = jobKeyOf(oneNamespaceIn(call.query, 'job'), jobId);
  return call.cluster.execute((transaction) => {
    const { state } = transaction;
    command(transaction, jobKey);

    return json({ JobExists: state.job(jobKey) !== undefined }, transaction.finalIndex);
  });
}

function wireGrants(grants: GrantRecord): WireGrants {
  const { namespace, jobId } = partsOfJobKey(grants.jobKey);
  return {
    Namespace: namespace,
    JobID: jobId,
    Variables: grants.variables.map((each) => ({
      Namespace: each.namespace,
      Path: each.pattern,
      Write: each.isWritable,
    })),
    Role: grants.rights?.role ?? '',
    Namespaces: grants.rights?.namespaces ?? [],
    ...wireIndexes(grants),
  };
}
