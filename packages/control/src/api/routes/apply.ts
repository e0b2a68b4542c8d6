import { type Place, RoostError } from '@roost/shared/errors';
import { jobTypeSchema } from '@roost/shared/job';
import { poolNameOf } from '@roost/shared/pool';
import {
  isClusterWide,
  resourceKinds,
  type WireApplyResponse,
  type WireResourceName,
  type WireResourceResult,
} from '@roost/shared/wire/apply';
import * as v from 'valibot';
import type { Caller } from '../../access/caller.ts';
import type { AccessLevel } from '../../access/levels.ts';
import type { Application, Outcomes, ResourceResult } from '../../apply/application.ts';
import { membersOf } from '../../apply/apply-sets.ts';
import { filesSchema, readFiles } from '../../apply/read-files.ts';
import { projectsSchema } from '../../apply/read-projects.ts';
import { describeResource, findResource, refuseAll } from '../../apply/resources.ts';
import { applyResources } from '../../commands/apply.ts';
import { deleteResources } from '../../commands/removals.ts';
import { readAside } from '../../reading/read-aside.ts';
import { type ResourceName, scopedKeyOf } from '../../state/resource-records.ts';
import type { State } from '../../state/state.ts';
import type { Transaction } from '../../transaction.ts';
import { flag, readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { oneNamespaceIn } from '../scope.ts';
import { changeCauseSchema } from '../submit.ts';
import { wireShortfalls } from '../wire/evaluation.ts';
import { wireNotice } from '../wire/notice.ts';
import { wirePlan, wirePlanDiff } from '../wire/plan.ts';

export const applyRoutes: readonly Route[] = [
  { method: 'PUT', path: '/v1/apply', access: 'write', summary: 'Apply manifests and host configs', handle: apply },
  { method: 'PUT', path: '/v1/apply/delete', access: 'write', summary: 'Delete resources by name', handle: drop },
];

const namesSchema = v.array(
  v.object({
    Kind: v.picklist(resourceKinds),
    Namespace: v.pipe(v.string(), v.excludes('/')),
    Name: v.string(),
    JobType: v.optional(jobTypeSchema),
  }),
);
const applySchema = v.object({
  Files: v.nullish(filesSchema, []),
  Projects: projectsSchema,
  NodeID: v.nullish(v.string()),
  Plan: flag,
  Mode: v.nullish(v.picklist(['apply', 'create']), 'apply'),
  DryRun: flag,
  ChangeCause: changeCauseSchema,
  Set: v.nullish(v.pipe(v.string(), v.maxLength(4096))),
  Prune: flag,
  PruneOnly: v.nullish(namesSchema),
});
const deleteSchema = v.object({ Resources: namesSchema, IgnoreNotFound: flag, DryRun: flag });

async function apply(call: Call): Promise<Reply> {
  const body = await readBody(call.request, applySchema);
  const prunable = prunableIn(body);
  const namespace = call.query.text('namespace') && oneNamespaceIn(call.query, 'manifest');
  const hasOnlyProjects = body.Files.length === 0 && body.Projects.length > 0;
  const bundle = hasOnlyProjects ? { resources: [], notices: [] } : await readFiles(body.Files, namespace);
  const projects = body.Projects.length > 0 ? await readAside('projects', body.Projects) : [];
  const resources = [...bundle.resources, ...projects].map((each) =>
    each.type === 'job' ? { ...each, changeCause: each.changeCause ?? body.ChangeCause } : each,
  );
  const application = {
    resources,
    mode: body.Mode,
    setName: body.Set || undefined,
    prunable,
    nodeId: body.NodeID || undefined,
    plans: body.Plan,
  };
  return run(call, body.DryRun, (transaction) => {
    const { state } = transaction;
    // Declaring a namespace that exists changes nothing.
    const isChanged = (each: ResourceName): boolean =>
      each.kind !== 'Namespace' || !findResource(state, each) || !call.caller.mayRead(each.name);
    const members = body.Set ? membersOf(state, body.Set, resources) : [];
    requireRights(call.caller, resources.filter(isChanged));
    requireRights(call.caller, members.filter(isChanged));
    const { results, notices } = applyResources(transaction, call.keyring, application);
    requireRights(
      call.caller,
      results.flatMap(({ outcome, resource }) => (outcome === 'pruned' ? [resource] : [])),
    );
    return { results, notices: [...bundle.notices, ...notices] };
  });
}

async function drop(call: Call): Promise<Reply> {
  const { Resources, IgnoreNotFound, DryRun } = await readBody(call.request, deleteSchema);
  const resources = Resources.map(resourceNameOf);
  requireRights(call.caller, resources);
  return run(call, DryRun, (transaction) =>
    deleteResources(transaction, resources, { ignoresMissing: IgnoreNotFound }),
  );
}

const neededFor: Readonly<Record<ResourceName['kind'], AccessLevel>> = {
  Deployment: 'write',
  DaemonSet: 'write',
  Job: 'write',
  StatefulSet: 'write',
  CronJob: 'write',
  Service: 'write',
  Ingress: 'write',
  PersistentVolumeClaim: 'write',
  ConfigMap: 'write-secrets',
  Secret: 'write-secrets',
  Namespace: 'operator',
  MachineConfig: 'operator',
  MachineConfigPool: 'operator',
};

function requireRights(caller: Caller, resources: readonly (ResourceName & { readonly place?: Place })[]): void {
  const refusals = resources.flatMap((resource) => {
    const refusal = caller.refusal(neededFor[resource.kind], resource.namespace);
    const details = { place: resource.place, hint: refusal?.hint };
    return refusal
      ? [new RoostError('forbidden', `${refusal.message} That rules out ${describeResource(resource)}.`, details)]
      : [];
  });
  refuseAll(refusals);
}

async function run({ cluster }: Call, isDry: boolean, command: (transaction: Transaction) => Outcomes): Promise<Reply> {
  const answer = (transaction: Transaction): WireApplyResponse => {
    const { state } = transaction;
    const { results, notices } = command(transaction);
    const Results = results.map((result) => wireResult(state, result));
    const Index = isDry ? state.index : transaction.finalIndex;
    return { Results, Notices: notices.map(wireNotice), Index };
  };
  const response = await (isDry ? cluster.preview(answer) : cluster.execute(answer));
  return json(response, response.Index);
}

function prunableIn(body: v.InferOutput<typeof applySchema>): Application['prunable'] {
  if (!body.Prune) return 'none';
  if (!body.Set) {
    throw new RoostError('invalid', 'Pruning needs a "Set", which says whose resources may be removed.', {
      hint: 'Apply a folder, or give the set a name.',
    });
  }
  if (body.PruneOnly) return body.PruneOnly.map(resourceNameOf);
  if (body.DryRun) return 'all';
  throw new RoostError('invalid', 'Pruning needs "PruneOnly", the resources that may be removed.', {
    hint: 'Make a dry run, and pass on what it shows as pruned.',
  });
}

function resourceNameOf({ Kind, Namespace, Name, JobType }: WireResourceName): ResourceName {
  if (isClusterWide(Kind))
    return { kind: Kind, namespace: '', name: Kind === 'MachineConfigPool' ? poolNameOf(Name) : Name };
  return { kind: Kind, namespace: Namespace || 'default', name: Name, jobType: JobType };
}

function wireResult(state: State, { resource, outcome, submitted, plan }: ResourceResult): WireResourceResult {
  const { kind, namespace, name } = resource;
  const planned = plan && wirePlan(plan);
  return {
    Kind: kind,
    Namespace: namespace,
    Name: name,
    Outcome: outcome,
    Job: submitted && {
      Version: submitted.version,
      EvalID: submitted.evaluationId,
      DeploymentID: submitted.deploymentId ?? '',
      FailedTGAllocs: wireShortfalls(submitted.shortfalls),
      Plan: plan &&
        planned && {
          Diff: wirePlanDiff(plan, plan.job),
          Updates: planned.Annotations.DesiredTGUpdates,
          LeftOut: planned.LeftOut,
          Notes: plan.notes,
        },
    },
    Address: kind === 'Service' ? state.table('frontends').get(scopedKeyOf(namespace, name))?.address : undefined,
  };
}
