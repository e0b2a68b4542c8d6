import type { Json } from '@roost/shared/data';
import { bookkeeping, harmless, type Rule, type Rules, refused } from '../kubernetes/rules.ts';

const byCommand = (what: string, byDefault?: Json): Rule =>
  refused(what, 'Remove it, and make the change with a command in the annotation roost/update.', byDefault);
const osImages = byCommand('images of the operating system');

export const machineConfigPoolRules: Rules = {
  ...bookkeeping('configuration'),
  pinnedImageSets: harmless('a node pulls an image when a job needs it'),
};

export const machineConfigRules: Rules = {
  baseOSExtensionsContainerImage: osImages,
  extensions: byCommand('extensions'),
  fips: byCommand('FIPS mode'),
  kernelArguments: byCommand('kernel arguments'),
  kernelType: byCommand('other kernels', 'default'),
  osImageURL: osImages,
};

const noFetching = 'Roost fetches no remote sources';
const disks = byCommand('changes to disks');

export const ignitionRules = {
  config: {
    kernelArguments: byCommand('kernel arguments'),
    networkd: refused('networkd units', 'Write them as files in /etc/systemd/network.'),
    passwd: byCommand('users, groups and SSH keys'),
  },
  ignition: {
    config: refused('merging other configs', 'Make each a MachineConfig of its own.', {
      replace: { verification: {} },
    }),
    proxy: harmless(noFetching),
    security: harmless(noFetching, { tls: {} }),
    timeouts: harmless(noFetching),
  },
  storage: {
    directories: refused('directories', "Remove it: a file's folders are made for it."),
    disks,
    filesystems: disks,
    links: byCommand('links'),
    luks: disks,
    raid: disks,
  },
  file: {
    append: refused('appending to a file', 'Give the whole file, or a file of its own in a .d folder.'),
    filesystem: refused('other filesystems', 'Write filesystem: root, and the full path.', 'root'),
  },
  contents: { httpHeaders: harmless(noFetching) },
} satisfies Record<string, Rules>;
