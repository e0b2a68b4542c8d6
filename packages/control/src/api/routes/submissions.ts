import { jobFromNomad } from '@roost/jobspec/nomad/model/from-nomad';
import { jobToNomad } from '@roost/jobspec/nomad/model/to-nomad';
import { stringMap } from '@roost/shared/data';
import { type Notice, RoostError } from '@roost/shared/errors';
import { type Job, type JobSource, jobKeyOf } from '@roost/shared/job';
import type { WirePlanResponse, WireValidateResponse } from '@roost/shared/wire/job';
import type { WireCheckedJob } from '@roost/shared/wire/parse';
import * as v from 'valibot';
import { revertJob, submitJob } from '../../commands/jobs.ts';
import { planJob } from '../../commands/plan.ts';
import { readAside } from '../../reading/read-aside.ts';
import { withheldFrom } from '../../variables/needs.ts';
import { flag, indexSchema, isObject, readBody, text } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { jobKeyIn, requireHead } from '../scope.ts';
import { changeCauseSchema, submit } from '../submit.ts';
import { noticeText, wireNotice, wireWarnings } from '../wire/notice.ts';
import { wirePlan, wirePlanDiff } from '../wire/plan.ts';

export const submissionRoutes: readonly Route[] = [
  { method: 'PUT', path: '/v1/jobs', access: 'write', summary: 'Run a job', handle: register },
  { method: 'PUT', path: '/v1/job/:job', access: 'write', summary: 'Run a job', handle: register },
  { method: 'PUT', path: '/v1/job/:job/plan', access: 'write', summary: 'Say what a job would do', handle: plan },
  { method: 'PUT', path: '/v1/job/:job/revert', access: 'write', summary: 'Run an earlier version', handle: revert },
  { method: 'PUT', path: '/v1/validate/job', access: 'read', summary: 'Check a job', handle: validate },
  { method: 'PUT', path: '/v1/jobs/parse', access: 'read', summary: 'Turn a job file into JSON', handle: parse },
];

const jobSchema = v.object({ Job: v.custom<Record<string, unknown>>(isObject), Namespace: text });
const sourceSchema = v.object({
  Source: text,
  Format: v.nullish(v.picklist(['hcl2', 'json', ''])),
  VariableFlags: v.nullish(stringMap, {}),
  Variables: text,
});
const registerSchema = v.object({
  ...jobSchema.entries,
  Submission: v.nullish(sourceSchema),
  EnforceIndex: flag,
  JobModifyIndex: v.nullish(indexSchema, 0),
  Pull: flag,
  ChangeCause: changeCauseSchema,
  PreserveCounts: flag,
  PreserveResources: flag,
});
const planSchema = v.object({ ...jobSchema.entries, Diff: flag, Pull: flag });
const revertSchema = v.object({ JobID: text, JobVersion: indexSchema, EnforcePriorVersion: v.nullish(indexSchema) });
const parseSchema = v.object({
  JobHCL: v.string(),
  Variables: text,
  VariableFlags: v.nullish(stringMap, {}),
  Canonicalize: flag,
  Check: flag,
});

async function register(call: Call): Promise<Reply> {
  const body = await readBody(call.request, registerSchema);
  if (body.PreserveResources) {
    const hint = 'Put the values to keep in the job.';
    throw new RoostError('unsupported', '"PreserveResources" is not supported.', { hint });
  }
  const { job, notices } = await readJob(call, body);
  call.caller.require('write', job.namespace);
  const expectedIndex = body.EnforceIndex ? body.JobModifyIndex : undefined;
  const submission = {
    job,
    source: sourceOf(body.Submission),
    pulls: body.Pull,
    expectedIndex,
    changeCause: body.ChangeCause,
    preservesCounts: body.PreserveCounts,
  };
  return submit(call, jobKeyOf(job.namespace, job.id), (transaction) => ({
    ...submitJob(transaction, submission),
    notices: [...notices, ...withheldFrom(transaction.state, job)],
  }));
}

async function revert(call: Call): Promise<Reply> {
  const { JobID, JobVersion, EnforcePriorVersion } = await readBody(call.request, revertSchema);
  if (JobID) checkSameJob(call, JobID);
  const jobKey = jobKeyIn(call);
  return submit(call, jobKey, (transaction) => {
    requireHead(transaction.state, jobKey);
    return revertJob(transaction, jobKey, JobVersion, EnforcePriorVersion ?? undefined);
  });
}

async function plan(call: Call): Promise<Reply> {
  const body = await readBody(call.request, planSchema);
  const { job, notices } = await readJob(call, body);
  call.caller.require('write', job.namespace);
  const planned = await call.cluster.preview((transaction) => planJob(transaction, { job, pulls: body.Pull }));
  const Diff = body.Diff ? wirePlanDiff(planned, job) : null;
  const Warnings = wireWarnings([
    ...notices,
    ...withheldFrom(call.cluster.state, job),
    ...planned.notes.map((message) => ({ message })),
  ]);
  return json({ ...wirePlan(planned), Diff, Warnings } satisfies WirePlanResponse);
}

async function validate(call: Call): Promise<Reply> {
  const body = await readBody(call.request, jobSchema);
  const verdict = (problems: readonly Notice[], notices: readonly Notice[]): Reply =>
    json({
      DriverConfigValidated: true,
      ValidationErrors: problems.length > 0 ? problems.map(noticeText) : null,
      Error: wireWarnings(problems),
      Warnings: wireWarnings(notices),
    } satisfies WireValidateResponse);
  try {
    return verdict([], (await readJob(call, body)).notices);
  } catch (error) {
    if (error instanceof RoostError && error.code !== 'unavailable') return verdict([error, ...error.others], []);
    throw error;
  }
}

async function parse({ request }: Call): Promise<Reply> {
  const { JobHCL, Variables, VariableFlags, Canonicalize, Check } = await readBody(request, parseSchema);
  const variableFiles = Variables ? [{ file: 'variables.hcl', text: Variables }] : [];
  const input = { file: 'input.hcl', text: JobHCL, variableFiles, variableFlags: VariableFlags };
  const { file, checked } = await readAside('jobFile', input, Canonicalize || Check);
  const notices = [...file.notices, ...(checked?.notices ?? [])];
  if (checked && Check) {
    const namesNamespace = Object.entries(file.job).some(([key, value]) => key.toLowerCase() === 'namespace' && value);
    return json({
      Job: file.job,
      ID: checked.job.id,
      Namespace: namesNamespace ? checked.job.namespace : '',
      Format: file.format === 'json' ? 'json' : 'hcl2',
      Notices: notices.map(wireNotice),
    } satisfies WireCheckedJob);
  }
  const warnings = wireWarnings(notices);
  return { kind: 'json', body: checked ? jobToNomad(checked.job) : file.job, warnings };
}

/** As in Nomad, a namespace in the query wins over the request's, and that over the job's own. */
async function readJob(call: Call, body: v.InferOutput<typeof jobSchema>): Promise<{ job: Job; notices: Notice[] }> {
  const namespace = call.query.text('namespace') ?? body.Namespace;
  const given = namespace ? withoutNamespace(body.Job) : body.Job;
  // A job of the usual size is checked in less time than a thread takes to start.
  const isLarge = JSON.stringify(given).length > 128 * 1024;
  const read = isLarge ? await readAside('job', given, namespace) : jobFromNomad(given, { namespace });
  if (call.id) checkSameJob(call, read.job.id);
  return read;
}

/** A job's keys are read in any case. */
function withoutNamespace(job: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(job).filter(([key]) => key.toLowerCase() !== 'namespace'));
}

function checkSameJob({ id }: Call, jobId: string): void {
  if (jobId === id) return;
  const message = `The path names the job ${JSON.stringify(id)}, but the body is about ${JSON.stringify(jobId)}.`;
  throw new RoostError('invalid', message, { hint: 'Use the same id in both.' });
}

function sourceOf(given: v.InferOutput<typeof sourceSchema> | null | undefined): JobSource | undefined {
  if (!given?.Source) return undefined;
  const { Source, Format, VariableFlags, Variables } = given;
  return { format: Format || 'hcl2', text: Source, variableFlags: VariableFlags, variables: Variables };
}
