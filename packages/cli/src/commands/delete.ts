import { RoostError } from '@roost/shared/errors';
import type { JobType } from '@roost/shared/job';
import type { WireApplyResponse, WireResourceName } from '@roost/shared/wire/apply';
import { type Api, connect } from '../client/api.ts';
import { findAllocation } from '../client/find.ts';
import { serverFlags } from '../client/target.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { toggle } from '../flags.ts';
import { type DryRun, dryRunFlag, dryRunSuffix } from '../manifests/dry-run.ts';
import { type FileFlags, fileFlags, loadBundle, oneNamespaceOf } from '../manifests/load-manifests.ts';
import { formatResourceName, type Kind, parseNamedResources } from '../resource-name.ts';
import { print } from '../terminal/output.ts';
import { reportNotices } from '../terminal/problems.ts';

export const command = defineCommand({
  summary: 'Delete what files describe, or jobs, pods, Services and other resources by name',
  details:
    'All are deleted, or none is. A job loses its history, a pod is replaced, and a namespace takes all that is in it along. No volume is ever deleted.',
  args: '[resource...]',
  flags: {
    ...fileFlags,
    ignoreNotFound: toggle('pass over what does not exist'),
    dryRun: dryRunFlag,
    ...serverFlags,
  },
  examples: ['roost delete -f web.yaml', 'roost delete -n shop deployment/web service/web', 'roost delete job dns ntp'],
  async run(flags, ...words): Promise<number> {
    const named = await findNamed(flags, words);
    const deleted = flags.dryRun === 'client' ? named : await deleteAll(await connect(flags), named, flags);
    const kindWord = (kind: string): string => formatResourceName(kind, '').slice(0, -1);
    print(
      deleted.map(({ kind, name }) => `${kindWord(kind)} ${JSON.stringify(name)} deleted${dryRunSuffix(flags.dryRun)}`),
    );
    return exitCodes.ok;
  },
});

interface DeleteFlags {
  readonly dryRun?: DryRun;
  readonly ignoreNotFound?: boolean;
}

interface Named {
  readonly kind: Kind;
  readonly jobType?: JobType;
  readonly namespace: string;
  readonly name: string;
}

async function findNamed(flags: FileFlags, words: readonly string[]): Promise<readonly Named[]> {
  if (flags.filename && words.length === 0) {
    return (await loadBundle({ ...flags, toleratesMissingFiles: true })).resources.map((each) => {
      return { ...each, jobType: each.type === 'job' ? each.job.type : undefined };
    });
  }
  if (flags.filename || words.length === 0) {
    throw new RoostError('invalid', '"roost delete" takes either -f with manifests, or the names of resources.', {
      hint: 'For example: roost delete deployment/web',
    });
  }
  return parseNamedResources(words).map(({ kind, name }) => {
    return { kind, name, namespace: kind === 'Namespace' ? name : oneNamespaceOf(flags) };
  });
}

async function deleteAll(api: Api, named: readonly Named[], flags: DeleteFlags): Promise<Named[]> {
  const isDry = flags.dryRun !== undefined;
  const Resources = named.flatMap(({ kind, namespace, name, jobType }): WireResourceName[] => {
    if (kind !== 'Node')
      return kind === 'Pod' ? [] : [{ Kind: kind, Namespace: namespace, Name: name, JobType: jobType }];
    throw new RoostError('invalid', '"roost delete" does not delete nodes.', {
      hint: 'Forget one with: roost node purge',
    });
  });
  // Pods are looked up first, so that a misspelt name deletes nothing.
  const pods = new Map<string, Named>();
  for (const pod of named.filter(({ kind }) => kind === 'Pod')) {
    const found = await findAllocation(api, pod.name).catch((error: unknown) => {
      if (!flags.ignoreNotFound || !(error instanceof RoostError) || error.code !== 'not-found') throw error;
    });
    if (found) pods.set(found.ID, pod);
  }
  const request = { Resources, IgnoreNotFound: flags.ignoreNotFound, DryRun: isDry };
  const { Results, Notices } = await api.put<WireApplyResponse>('/apply/delete', request);
  reportNotices(Notices.map(({ Message, Hint }) => ({ message: Message, hint: Hint })));
  if (!isDry) for (const id of pods.keys()) await api.put(`/allocation/${id}/stop`);
  return [
    ...Results.map(({ Kind, Namespace, Name }) => ({ kind: Kind, namespace: Namespace, name: Name })),
    ...pods.values(),
  ];
}
