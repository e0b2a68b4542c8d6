import { poolNameOf } from '@roost/shared/pool';
import type { WirePoolPlan } from '@roost/shared/wire/pool';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { fileFlags, loadManifests, wireFilesOf } from '../../manifests/load-manifests.ts';
import { describePlan } from '../../pools/plan-view.ts';
import { reportNotices } from '../../terminal/problems.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Show what would change on hosts, in which order, and how long it would take',
  details:
    'With -f, as if those files were applied. Nothing changes.\n' +
    'Exit codes: 0 no node to update; 1 some would be updated; 255 error.',
  args: '[pool]',
  errorExitCode: 255,
  flags: { ...fileFlags, ...readFlags },
  examples: ['roost pool plan canary', 'roost pool plan -f upgrade.hcl'],
  async run(flags, word?: string): Promise<number> {
    const manifests = flags.filename && (await loadManifests(flags));
    reportNotices(manifests?.bundle.notices ?? []);
    const Files = manifests ? wireFilesOf(manifests) : [];
    const request = { Files, Pool: word === undefined ? undefined : poolNameOf(word) };
    const plans = await (await connect(flags)).put<WirePoolPlan[]>('/node/pools/plan', request);
    await show(flags, plans, () =>
      plans.length > 0
        ? plans.flatMap((plan, at) => [...(at > 0 ? [''] : []), ...describePlan(plan, flags.verbose)])
        : ['No node would be updated. To repeat an unchanged command: roost pool rerun POOL'],
    );
    return plans.length > 0 ? 1 : exitCodes.ok;
  },
});
