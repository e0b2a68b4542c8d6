import { RoostError } from '@roost/shared/errors';
import type { WireApplyRequest, WireApplyResponse, WireResourceName } from '@roost/shared/wire/apply';
import { counted } from '@roost/shared/words';
import { type Api, connect } from '../client/api.ts';
import { findNode } from '../client/find.ts';
import { serverFlags } from '../client/target.ts';
import { exitCodes } from '../command.ts';
import { type FlagValues, text } from '../flags.ts';
import { formatResourceName } from '../resource-name.ts';
import { askYesOrNo } from '../terminal/ask.ts';
import { inform, print } from '../terminal/output.ts';
import { reportNotices } from '../terminal/problems.ts';
import { dryRunFlag, dryRunSuffix } from './dry-run.ts';
import { fileFlags, type Manifests, setNameOf, wholeBundleOf, wireFilesOf } from './load-manifests.ts';
import { namedOnlyNotices } from './named-only.ts';
import { nodeFlag } from './project-flags.ts';
import { wireProjectOf, withEarlierJobs } from './projects.ts';
import { type ReportOptions, reportResults } from './report-results.ts';

export const submitFlags = {
  ...fileFlags,
  node: nodeFlag,
  dryRun: dryRunFlag,
  changeCause: text('text', 'what "rollout history" says, where a manifest does not'),
  ...serverFlags,
};

export type SubmitFlags = FlagValues<typeof submitFlags> &
  ReportOptions & {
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
  // Only the server knows what there is to prune.
  if (flags.dryRun !== 'client' || flags.prune) await sendManifests(manifests, { Mode: mode }, flags);
  else {
    const bundle = wholeBundleOf(manifests);
    reportNotices([...bundle.notices, ...namedOnlyNotices(bundle), ...(flags.node ? [uncheckedNodeNotice] : [])]);
    print(
      bundle.resources.map(({ kind, name }) => `${formatResourceName(kind, name)} created${dryRunSuffix('client')}`),
    );
  }
  return exitCodes.ok;
}

const uncheckedNodeNotice = { message: 'Only a server can check -node.', hint: 'To ask it: -dry-run=server' };

/** Prints what became of them. */
export async function sendManifests(
  manifests: Manifests,
  settings: Pick<WireApplyRequest, 'Mode' | 'Plan'>,
  flags: SubmitFlags,
): Promise<WireApplyResponse> {
  const { bundle } = manifests;
  reportNotices(bundle.notices);
  const setName = flags.set ?? (await setNameOf(manifests, flags));
  if (flags.prune && setName === undefined) {
    throw new RoostError('invalid', '-prune needs -f to be one folder, to know what came from there before.', {
      hint: 'For other input, give the same -set NAME to every apply.',
    });
  }
  const api = await connect(flags);
  const projects = await Promise.all(manifests.projects.map((project) => withEarlierJobs(api, project)));
  reportNotices(projects.flatMap((project) => project.bundle.notices));
  const request: WireApplyRequest = {
    ...settings,
    Files: wireFilesOf(manifests),
    Projects: projects.map(wireProjectOf),
    NodeID: flags.node === undefined ? undefined : (await findNode(api, flags.node)).ID,
    DryRun: flags.dryRun !== undefined,
    ChangeCause: flags.changeCause,
    Set: setName,
    Prune: flags.prune,
  };
  const PruneOnly = request.Prune && !request.DryRun ? await agreeOnPruning(api, request, flags.yes) : undefined;
  const response = await api.put<WireApplyResponse>('/apply', { ...request, PruneOnly });
  const isNew = ({ Message }: { readonly Message: string }): boolean =>
    !bundle.notices.some(({ message }) => Message.endsWith(message));
  reportResults({ ...response, Notices: response.Notices.filter(isNew) }, flags);
  return response;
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
