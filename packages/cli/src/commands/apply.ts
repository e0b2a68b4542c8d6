import { defineCommand } from '../command.ts';
import { text, toggle } from '../flags.ts';
import { loadManifests } from '../manifests/load-manifests.ts';
import { submitFlags, submitManifests } from '../manifests/submit-manifests.ts';

export const command = defineCommand({
  summary: 'Create or update what Compose files, manifests, pool files and host configs describe',
  details:
    'All the files apply, or none does. It returns at once: follow a rollout with "roost rollout status". Several Compose files merge into one project, and -dry-run=server shows its plan.',
  flags: {
    ...submitFlags,
    prune: toggle('also remove what came from this folder before and is no longer in it'),
    yes: toggle('prune without asking'),
    set: text('name', "what to remember these resources under for -prune, in place of the folder's path"),
  },
  examples: [
    'roost apply -f web.yaml',
    'roost apply -f compose.yaml --node pi-2',
    'roost apply -R -f manifests --prune',
    'roost apply --dry-run -f -',
  ],
  run: async (flags) =>
    submitManifests(
      await loadManifests({ ...flags, toleratesMissingFiles: flags.dryRun === 'client' }),
      'apply',
      flags,
    ),
});
