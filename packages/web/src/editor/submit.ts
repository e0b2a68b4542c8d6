import type { WireApplyResponse, WireResourceResult } from '@roost/shared/wire/apply';
import type { WireNotice } from '@roost/shared/wire/error';
import type { WireJob, WireParseRequest, WirePlanResponse } from '@roost/shared/wire/job';
import type { WireCheckedJob } from '@roost/shared/wire/parse';
import { ApiError, failure, get, put } from '../data/api.ts';
import { type JobName, jobRoute } from '../jobs/job-data.ts';
import type { Draft } from './draft.ts';
import { formatOf } from './format.ts';
import { manifestName } from './problems.ts';

/** What a text would do, and the one request that does just that. */
export interface Plan {
  readonly changes: readonly Change[];
  run(): Promise<unknown>;
}

export interface Change extends Pick<WireResourceResult, 'Kind' | 'Namespace' | 'Name' | 'Outcome'> {
  readonly Job?: Pick<NonNullable<WireResourceResult['Job']>, 'Version' | 'FailedTGAllocs' | 'Plan'>;
}

/** Reads the text on the server, which changes nothing. Errors are thrown, and notices returned. */
export async function check(draft: Draft, opened: JobName | undefined): Promise<readonly WireNotice[]> {
  return (await (isManifest(draft) ? apply(draft, opened, { DryRun: true }) : parse(draft))).Notices;
}

export function plan(draft: Draft, opened: JobName | undefined): Promise<Plan> {
  return isManifest(draft) ? planManifests(draft, opened) : planJobFile(draft, opened);
}

function isManifest({ text }: Draft): boolean {
  const format = formatOf(text);
  if (format !== 'compose') return format === 'kubernetes';
  const hint = 'Run it from its folder: roost apply -f compose.yaml';
  throw failure('unsupported', 'This is a Compose file, which needs the files around it.', hint);
}

function parse({ text, variables, flags }: Draft): Promise<WireCheckedJob> {
  const request: WireParseRequest = { JobHCL: text, Variables: variables, VariableFlags: flags, Check: true };
  return put('/jobs/parse', request);
}

async function planJobFile(draft: Draft, opened: JobName | undefined): Promise<Plan> {
  const { Job, ID, Namespace, Format, Notices } = await parse(draft);
  // A job that was run with -namespace lives elsewhere than its text says.
  const namespace = opened?.ID === ID ? opened.Namespace : Namespace || opened?.Namespace || 'default';
  const name = { Namespace: namespace, ID };
  const planned = await put<WirePlanResponse>(jobRoute(name, '/plan'), { Job, Diff: true });
  const { JobModifyIndex, Diff, Annotations, LeftOut, Version, FailedTGAllocs } = planned;
  const isShownInPlace = (warning: string): boolean =>
    Notices.some(({ Message }) => warning.startsWith(Message.replace(/^\S+:\d+:\d+: /, '')));
  const Notes = planned.Warnings.split('\n').filter((warning) => warning && !isShownInPlace(warning));
  if (Namespace && Namespace !== namespace) {
    Notes.push(`The text names the namespace "${Namespace}", but an edit leaves the job in "${namespace}".`);
  }
  if (opened && opened.ID !== ID) Notes.push(`The text names another job, so "${opened.ID}" stays as it is.`);
  if (planned.IsHeld) Notes.push('The job is paused, so all but its counts will wait until it is resumed.');
  const Outcome = JobModifyIndex === 0 ? 'created' : planned.IsNewVersion ? 'configured' : 'unchanged';
  const Plan = Diff ? { Diff, Updates: Annotations.DesiredTGUpdates, LeftOut, Notes } : undefined;
  const Submission = { Source: draft.text, Format, VariableFlags: draft.flags, Variables: draft.variables };
  return {
    changes: [{ Kind: 'Job', Namespace: namespace, Name: ID, Outcome, Job: { Version, FailedTGAllocs, Plan } }],
    run: () => putUnlessChanged(jobRoute(name), { Job, Submission, EnforceIndex: true, JobModifyIndex }),
  };
}

function apply({ text }: Draft, opened: JobName | undefined, options: object = {}): Promise<WireApplyResponse> {
  const query = opened ? `?namespace=${encodeURIComponent(opened.Namespace)}` : '';
  return put(`/apply${query}`, { Files: [{ Name: manifestName, Text: text }], ...options });
}

async function planManifests(draft: Draft, opened: JobName | undefined): Promise<Plan> {
  // The index is read first, so that a change during the dry run makes the run fail rather than go unseen.
  const stored = opened && (await get<WireJob>(jobRoute(opened)));
  const preview = async (): Promise<readonly Change[]> =>
    (await apply(draft, opened, { DryRun: true, Plan: true })).Results;
  const changes = await preview();
  const [first] = changes;
  const isSameJob = changes.length === 1 && first?.Job && first.Name === opened?.ID;
  if (opened && stored && !stored.Stop && isSameJob) {
    const request = { Source: draft.text, JobModifyIndex: stored.JobModifyIndex };
    return { changes, run: () => putUnlessChanged(jobRoute(opened, '/manifest'), request) };
  }
  return {
    changes,
    // Applying takes no index, so the nearest thing is to see that the plan still holds.
    async run(): Promise<unknown> {
      if (essenceOf(await preview()) !== essenceOf(changes)) throw changedSincePlan();
      return apply(draft, opened);
    },
  };
}

function changedSincePlan(): ApiError {
  return failure('conflict', 'The job was changed after this plan was made, so nothing was run.', 'Plan it again.');
}

function putUnlessChanged(route: string, request: object): Promise<unknown> {
  return put(route, request).catch((error) => {
    const isChanged = error instanceof ApiError && error.message.startsWith('Enforcing job modify index');
    throw isChanged ? changedSincePlan() : error;
  });
}

function essenceOf(changes: readonly Change[]): string {
  return JSON.stringify(changes.map(({ Outcome, Job }) => [Outcome, Job?.Version, Job?.Plan?.Diff]));
}
