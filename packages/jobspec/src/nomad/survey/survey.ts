import { type Notice, RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import { compareText } from '@roost/shared/text-order';
import { type JobFileInput, readJobFile } from '../file/read-job-file.ts';
import { examineJob } from '../model/from-nomad.ts';
import { type Need, needKinds, needsOf, servicesOf } from './needs.ts';

/** What it would take to run a set of job files. */
export interface Survey {
  readonly files: readonly FileReport[];
  readonly needs: readonly (Need & { readonly files: readonly string[] })[];
  /** Values from -var or -var-file that no file declares. */
  readonly unusedVariables: readonly string[];
}

export interface FileReport {
  readonly file: string;
  readonly job?: string;
  /** `needs-values`: it has HCL variables with no value, and was checked with stand-ins for them. */
  readonly verdict: 'runs' | 'runs-with-notices' | 'needs-values' | 'refused' | 'invalid';
  /** What Roost lacks, each with its substitute as the hint. */
  readonly lacks: readonly Notice[];
  readonly mistakes: readonly Notice[];
  readonly notices: readonly Notice[];
}

export interface SurveyedFile {
  readonly report: FileReport;
  readonly needs: readonly Need[];
  readonly services: readonly string[];
  /** Absent when the file could not be read that far. */
  readonly undeclared?: ReadonlySet<string>;
}

export function surveyFile(input: JobFileInput, namespace?: string): SurveyedFile {
  const variableGaps = { unset: new Set<string>(), undeclared: new Set<string>() };
  let found: Found;
  try {
    const { job: json, placeOf, notices } = readJobFile({ ...input, variableGaps });
    const { job, findings } = examineJob(json, { namespace, placeOf });
    const problems = findings.problems();
    found = {
      job,
      lacks: problems.filter(({ code }) => code === 'unsupported'),
      mistakes: problems.filter(({ code }) => code !== 'unsupported'),
      notices: [...notices, ...findings.notices()],
    };
  } catch (error) {
    found = foundIn(error);
  }
  return { ...conclude(input.file, found, [...variableGaps.unset]), undeclared: found.job && variableGaps.undeclared };
}

export function unreadableFile(file: string, error: unknown): SurveyedFile {
  return conclude(file, foundIn(error), []);
}

export function joinSurveys(surveyed: readonly SurveyedFile[]): Survey {
  const offered = new Set(surveyed.flatMap(({ services }) => services));
  const needs = new Map<string, Need & { readonly files: Set<string> }>();
  for (const { report, needs: own } of surveyed) {
    for (const need of own.filter(({ kind, name }) => kind !== 'service' || !offered.has(name))) {
      const key = `${need.kind} ${need.name}`;
      needs.set(key, { ...need, files: (needs.get(key)?.files ?? new Set<string>()).add(report.file) });
    }
  }
  const undeclared = surveyed.flatMap((each) => each.undeclared ?? []);
  return {
    files: surveyed.map(({ report }) => report),
    needs: [...needs.values()]
      .map((need) => ({ ...need, files: [...need.files] }))
      .sort((a, b) => needKinds.indexOf(a.kind) - needKinds.indexOf(b.kind) || compareText(a.name, b.name)),
    unusedVariables: [...(undeclared[0] ?? [])].filter((name) => undeclared.every((names) => names.has(name))),
  };
}

export function needsAlone(job: Job): Survey['needs'] {
  return joinSurveys([conclude(job.id, { job, lacks: [], mistakes: [], notices: [] }, [])]).needs;
}

interface Found extends Pick<FileReport, 'lacks' | 'mistakes' | 'notices'> {
  readonly job?: Job;
}

function foundIn(error: unknown): Found {
  if (!(error instanceof RoostError)) throw error;
  const problems = [error, ...error.others];
  const isLack = error.code === 'unsupported';
  return { lacks: isLack ? problems : [], mistakes: isLack ? [] : problems, notices: [] };
}

const blameStandIn = 'A stand-in may be the cause, and may hide other problems. Pass -var or -var-file to be sure.';

function conclude(file: string, found: Found, unset: readonly string[]): SurveyedFile {
  const { job } = found;
  const report = {
    file,
    job: job?.id,
    verdict: verdictOf(found, unset),
    lacks: found.lacks.map(plain),
    mistakes: found.mistakes.map((mistake) => plain(unset.length > 0 ? { ...mistake, hint: blameStandIn } : mistake)),
    notices: found.notices.map(plain),
  };
  const values = unset.map((name): Need => ({ kind: 'hcl-variable', name }));
  return { report, needs: [...(job ? needsOf(job) : []), ...values], services: job ? servicesOf(job) : [] };
}

function verdictOf({ lacks, mistakes, notices }: Found, unset: readonly string[]): FileReport['verdict'] {
  if (lacks.length > 0) return 'refused';
  // A mistake may be that of a stand-in.
  if (unset.length > 0) return 'needs-values';
  if (mistakes.length > 0) return 'invalid';
  return notices.length > 0 ? 'runs-with-notices' : 'runs';
}

function plain({ message, place, hint }: Notice): Notice {
  return { message, hint, place: place && { file: place.file, line: place.line, column: place.column } };
}
