import { RoostError } from '@roost/shared/errors';
import { defineCommand } from '../command.ts';
import { checkManifests, loadManifests } from '../manifests/load-manifests.ts';
import { submitFlags, submitManifests } from '../manifests/submit-manifests.ts';
import { kindOf } from '../resource-name.ts';

export const command = defineCommand({
  summary: 'Create a namespace, or what Kubernetes manifests describe',
  details: 'It is "roost apply", but changes nothing if any of them exists already.',
  args: '[namespace] [name]',
  flags: submitFlags,
  examples: ['roost create -n shop -f data.yaml -f app.yaml', 'roost create namespace shop'],
  async run(flags, ...words): Promise<number> {
    const [kind, name] = words;
    if (kind === undefined) return submitManifests(await loadManifests(flags), 'create', flags);
    if (kindOf(kind) !== 'Namespace' || name === undefined || flags.filename) {
      throw new RoostError('invalid', '"roost create" takes either -f with manifests, or: namespace NAME.', {
        hint: 'To store a Secret without a file: roost var put secrets/NAME KEY=VALUE',
      });
    }
    const text = `apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${JSON.stringify(name)}\n`;
    return submitManifests(checkManifests([{ file: '<arguments>', text }], flags), 'create', flags);
  },
});
