import { RoostError } from '@roost/shared/errors';
import { resourceKinds, type WireApplyResponse, type WireResourceName } from '@roost/shared/wire/apply';
import { connect } from '../client/api.ts';
import { serverFlags } from '../client/target.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { toggle } from '../flags.ts';
import { dryRunFlag, dryRunSuffix } from '../manifests/dry-run.ts';
import { type FileFlags, fileFlags, loadManifests, oneNamespaceOf } from '../manifests/load-manifests.ts';
import { formatResourceName, parseNamedResources } from '../resource-name.ts';
import { print } from '../terminal/output.ts';

export const command = defineCommand({
  summary: 'Delete jobs, Services, ConfigMaps, Secrets and namespaces',
  details: 'All are deleted, or none is. A job loses its history, and a namespace takes all that is in it along.',
  args: '[resource...]',
  flags: {
    ...fileFlags,
    ignoreNotFound: toggle('pass over what does not exist'),
    dryRun: dryRunFlag,
    ...serverFlags,
  },
  examples: ['roost delete -f web.yaml', 'roost delete -n shop deployment/web service/web', 'roost delete job dns ntp'],
  async run(flags, ...words): Promise<number> {
    const Resources = await findNamed(flags, words);
    const request = { Resources, IgnoreNotFound: flags.ignoreNotFound, DryRun: flags.dryRun !== undefined };
    const deleted =
      flags.dryRun === 'client'
        ? Resources
        : (await (await connect(flags)).put<WireApplyResponse>('/apply/delete', request)).Results;
    const suffix = dryRunSuffix(flags.dryRun);
    const kindWord = (kind: string): string => formatResourceName(kind, '').slice(0, -1);
    print(deleted.map(({ Kind, Name }) => `${kindWord(Kind)} ${JSON.stringify(Name)} deleted${suffix}`));
    return exitCodes.ok;
  },
});

async function findNamed(flags: FileFlags, words: readonly string[]): Promise<WireResourceName[]> {
  if (words.length > 0 === (flags.filename !== undefined)) {
    throw new RoostError('invalid', '"roost delete" takes either -f with manifests, or the names of resources.', {
      hint: 'For example: roost delete deployment/web',
    });
  }
  if (flags.filename) return (await loadManifests(flags)).bundle.resources.map(wireNameOf);
  return parseNamedResources(words).map(({ kind, name }) => {
    return wireNameOf({ kind, name, namespace: kind === 'Namespace' ? name : oneNamespaceOf(flags) });
  });
}

function wireNameOf({ kind, namespace, name }: Record<'kind' | 'namespace' | 'name', string>): WireResourceName {
  const Kind = resourceKinds.find((each) => each === kind);
  if (Kind) return { Kind, Namespace: namespace, Name: name };
  throw new RoostError('invalid', `"roost delete" does not delete a ${kind.toLowerCase()}.`, {
    hint: kind === 'Node' ? 'Forget a node with: roost node purge' : 'Have one replaced with: roost alloc stop',
  });
}
