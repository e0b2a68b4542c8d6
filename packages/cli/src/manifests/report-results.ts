import type { WireApplyResponse, WireResourceName, WireResourceResult } from '@roost/shared/wire/apply';
import { shellWord } from '@roost/shared/words';
import { formatResourceName } from '../resource-name.ts';
import { inform, type Line, print, styled } from '../terminal/output.ts';
import { reportNotices } from '../terminal/problems.ts';
import { describeDiff } from '../views/diff.ts';
import { describeUpdates } from '../views/plan.ts';
import { describeShortfalls } from '../views/shortfalls.ts';
import { type DryRun, dryRunSuffix } from './dry-run.ts';

export interface ReportOptions {
  readonly dryRun?: DryRun;
  /** A dry run shows the diff unless this is false. */
  readonly diff?: boolean;
  readonly verbose?: boolean;
}

export function reportResults({ Results, Notices }: WireApplyResponse, options: ReportOptions): void {
  print(Results.flatMap((result) => describeResult(result, options)));
  reportNotices(Notices.map(({ Message, Hint }) => ({ message: Message, hint: Hint })));
  inform(Results.flatMap(({ Job }) => describeShortfalls(Job?.FailedTGAllocs ?? null)));
  if (options.dryRun) return;
  const rolling = Results.filter(({ Job, Outcome }) => Job?.DeploymentID && Outcome !== 'unchanged');
  inform(rolling.map((result) => `Follow it: roost rollout status ${argumentsFor(result)}`));
}

function describeResult({ Kind, Name, Outcome, Job }: WireResourceResult, options: ReportOptions): Line[] {
  const { dryRun, diff = true, verbose } = options;
  const heading = `${formatResourceName(Kind, Name)} ${Outcome}${dryRunSuffix(dryRun)}`;
  if (!Job?.Plan) return [heading];
  const { Updates, Notes, Diff } = Job.Plan;
  return [
    heading,
    ...Object.entries(Updates).map(([group, updates]) => `  ${group}: ${describeUpdates(updates)}`),
    ...Notes.map((note) => ['  ', styled('yellow', note)]),
    ...(dryRun && diff && Diff.Type !== 'None' ? ['', ...describeDiff(Diff, verbose)] : []),
  ];
}

function argumentsFor({ Kind, Namespace, Name }: WireResourceName): string {
  return `${Namespace === 'default' ? '' : `-n ${shellWord(Namespace)} `}${Kind.toLowerCase()}/${Name}`;
}
