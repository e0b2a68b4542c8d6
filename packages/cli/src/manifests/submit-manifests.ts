import { RoostError } from '@roost/shared/errors';
import type { WireApplyRequest, WireApplyResponse, WireResourceName } from '@roost/shared/wire/apply';
import { counted, shellWord } from '@roost/shared/words';
import { type Api, connect } from '../client/api.ts';
import { serverFlags } from '../client/target.ts';
import { exitCodes } from '../command.ts';
import { type FlagValues, text } from '../flags.ts';
import { formatResourceName } from '../resource-name.ts';
import { askYesOrNo } from '../terminal/ask.ts';
import { inform, print } from '../terminal/output.ts';
import { reportNotices } from '../terminal/problems.ts';
import { describeShortfalls } from '../views/shortfalls.ts';
import { type DryRun, dryRunFlag, dryRunSuffix } from './dry-run.ts';
import { fileFlags, type Manifests, setNameOf, wireFilesOf } from './load-manifests.ts';

export const submitFlags = {
  ...fileFlags,
  dryRun: dryRunFlag,
  changeCause: text('text', 'what "rollout history" says, where a manifest does not'),
  ...serverFlags,
};

type SubmitFlags = FlagValues<typeof submitFlags> & {
  readonly prune?: boolean;
  readonly yes?: boolean;
  readonly set?: string;
};

/** Returns the exit code once the server has stored them, without waiting for a rollout. */
export async function submitManifests(
  manifests: Manifests,
  mode: WireApplyRequest['Mode'],
  flags: SubmitFlags,
): Promise<number> {
  const { bundle } = manifests;
  reportNotices(bundle.notices);
  // Only the server knows what there is to prune.
  if (flags.dryRun === 'client' && !flags.prune) {
    print(
      bundle.resources.map(({ kind, name }) => `${formatResourceName(kind, name)} created${dryRunSuffix('client')}`),
    );
    return exitCodes.ok;
  }
  const request: WireApplyRequest = {
    Files: wireFilesOf(manifests),
    Mode: mode,
    DryRun: flags.dryRun !== undefined,
    ChangeCause: flags.changeCause,
    Set: flags.set ?? (await setNameOf(flags)),
    Prune: flags.prune,
  };
  if (request.Prune && request.Set === undefined) {
    throw new RoostError('invalid', '-prune needs -f to be one folder, to know what came from there before.', {
      hint: 'For other input, give the same -set NAME to every apply.',
    });
  }
  const api = await connect(flags);
  const PruneOnly = request.Prune && !request.DryRun ? await agreeOnPruning(api, request, flags.yes) : undefined;
  const response = await api.put<WireApplyResponse>('/apply', { ...request, PruneOnly });
  const isNew = ({ Message }: { readonly Message: string }): boolean =>
    !bundle.notices.some(({ message }) => Message.endsWith(message));
  reportResults({ ...response, Notices: response.Notices.filter(isNew) }, flags.dryRun);
  return exitCodes.ok;
}

async function agreeOnPruning(api: Api, request: WireApplyRequest, isAgreed = false): Promise<WireResourceName[]> {
  const { Results } = await api.put<WireApplyResponse>('/apply', { ...request, DryRun: true });
  const doomed = Results.filter(({ Outcome }) => Outcome === 'pruned');
  if (doomed.length === 0) return [];
  inform([
    'These are no longer in the files, so -prune removes them:',
    ...doomed.map(({ Kind, Name, Namespace }) => {
      return `  ${formatResourceName(Kind, Name)}${Kind === 'Namespace' || Namespace === '' ? '' : ` in the namespace ${Namespace}`}`;
    }),
  ]);
  if (isAgreed || (await askYesOrNo(`Remove ${counted(doomed.length, 'resource')}?`))) {
    return doomed.map(({ Kind, Namespace, Name }) => ({ Kind, Namespace, Name }));
  }
  throw new RoostError('invalid', 'Nothing was applied or removed.', {
    hint: 'To go ahead without a question, add -yes.',
  });
}

function reportResults({ Results, Notices }: WireApplyResponse, dryRun: DryRun): void {
  print(
    Results.map(({ Kind, Name, Outcome }) => `${formatResourceName(Kind, Name)} ${Outcome}${dryRunSuffix(dryRun)}`),
  );
  reportNotices(Notices.map(({ Message, Hint }) => ({ message: Message, hint: Hint })));
  inform(Results.flatMap(({ Job }) => describeShortfalls(Job?.FailedTGAllocs ?? null)));
  if (dryRun) return;
  const rolling = Results.filter(({ Job, Outcome }) => Job?.DeploymentID && Outcome !== 'unchanged');
  inform(rolling.map((result) => `Follow it: roost rollout status ${argumentsFor(result)}`));
}

function argumentsFor({ Kind, Namespace, Name }: WireResourceName): string {
  return `${Namespace === 'default' ? '' : `-n ${shellWord(Namespace)} `}${Kind.toLowerCase()}/${Name}`;
}
