import { RoostError } from '@roost/shared/errors';
import { isClusterWide } from '@roost/shared/wire/apply';
import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { loadManifests } from '../../manifests/load-manifests.ts';
import { submitFlags, submitManifests } from '../../manifests/submit-manifests.ts';

const { filename, changeCause, ...otherFlags } = submitFlags;

export const command = defineCommand({
  summary: 'Create or update the pools and host configs in files',
  details: 'It is "roost apply -f" for only those. The file - is standard input.',
  args: '[file...]',
  flags: { filename, json: toggle("Nomad's flag for a file in JSON, which is recognised without it"), ...otherFlags },
  examples: ['roost pool apply pool.nomad.hcl', 'roost pool apply -dry-run=server worker-canary.yaml'],
  async run(flags, ...words): Promise<number> {
    const files = [...(flags.filename ?? []), ...words];
    if (files.length === 0) {
      throw new RoostError('invalid', '"roost pool apply" needs a file.', { hint: 'Write one: roost pool init' });
    }
    const given = { ...flags, filename: files };
    const manifests = await loadManifests(given);
    const stray = manifests.bundle.resources.find(({ kind }) => !isClusterWide(kind));
    if (stray) {
      throw new RoostError('invalid', `${stray.kind} ${JSON.stringify(stray.name)} is no pool or host config.`, {
        hint: 'To apply it with them: roost apply -f',
        place: stray.place,
      });
    }
    return submitManifests(manifests, 'apply', given);
  },
});
