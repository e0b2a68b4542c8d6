import { createHash } from 'node:crypto';
import { type Backing, volumeOfClaim } from '@roost/shared/claim';
import type { Mount } from '@roost/shared/driver-config';
import type { VariableFiles } from '@roost/shared/task-files';
import { variablePathOf } from '../bundle.ts';
import { nonEmpty, withoutUndefined } from '../optional.ts';
import type { Fields } from './fields.ts';
import { dataKey, dnsLabel, dnsName, readName } from './names.ts';
import { readQuantity } from './resources.ts';
import { volumeRules } from './unused-fields.ts';

/** One of a pod's volumes. Each container says where it wants it. */
export type Volume =
  | { readonly kind: 'claim'; readonly claim: string; readonly mount: Backing['mount'] }
  | { readonly kind: 'outside'; readonly mount: Backing['mount'] }
  | { readonly kind: 'scratch'; readonly fields: Fields; readonly isMemory: boolean; readonly sizeBytes?: number }
  | { readonly kind: 'files'; readonly isSecret: boolean; readonly sources: readonly FileSource[] };

type FileSource = Omit<VariableFiles, 'folder'>;

const sourceKeys = ['persistentVolumeClaim', 'emptyDir', 'hostPath', 'nfs', 'configMap', 'secret', 'projected'];
const defaultFileMode = 0o644;

/** By name. One that was refused is there without a value, so that its mounts add no second complaint. */
export function readVolumes(pod: Fields, namespace: string): Map<string, Volume | undefined> {
  const volumes = new Map<string, Volume | undefined>();
  for (const fields of pod.children('volumes', volumeRules)) {
    const name = readName(fields, 'name', dnsLabel);
    if (volumes.has(name)) fields.invalid('name', 'is also that of an earlier volume.', 'Give each its own.');
    volumes.set(name, readVolume(fields, namespace));
  }
  return volumes;
}

export function claimVolume(namespace: string, claim: string, isReadOnly?: boolean): Volume {
  return { kind: 'claim', claim, mount: { type: 'volume', source: volumeOfClaim(namespace, claim), isReadOnly } };
}

function readVolume(fields: Fields, namespace: string): Volume | undefined {
  // As in Kubernetes, one that names no source is an emptyDir.
  const [key = 'emptyDir', another] = sourceKeys.filter((each) => fields.has(each));
  if (another) fields.invalid(another, `cannot stand beside ${key}.`, 'Give each source a volume of its own.');
  const source = fields.child(key);
  switch (key) {
    case 'persistentVolumeClaim':
      return claimVolume(namespace, readName(source, 'claimName', dnsName), source.flag('readOnly'));
    case 'hostPath':
      return { kind: 'outside', mount: readHostPath(source) };
    case 'nfs':
      return { kind: 'outside', mount: readNfs(source, 'path', []) };
    case 'configMap':
    case 'secret': {
      const files = readFileSource(source, key, key === 'secret' ? 'secretName' : 'name', readDefaultMode(source));
      return { kind: 'files', isSecret: key === 'secret', sources: [files] };
    }
    case 'projected':
      return readProjected(source);
    default: {
      const isMemory = source.oneOf('medium', ['Memory']) !== undefined;
      const sizeBytes = Math.ceil(readQuantity(source, 'sizeLimit') ?? 0) || undefined;
      if (sizeBytes && !isMemory) source.skip('sizeLimit');
      return { kind: 'scratch', fields: source, isMemory, sizeBytes };
    }
  }
}

const hostPathTypes = ['DirectoryOrCreate', 'Directory', 'FileOrCreate', 'File', 'Socket', 'CharDevice', 'BlockDevice'];

export function readHostPath(fields: Fields): Backing['mount'] {
  const source = readAbsolutePath(fields, 'path');
  // With no type, Kubernetes' runtimes make a folder where there is nothing.
  const type = fields.oneOf('type', hostPathTypes) ?? 'DirectoryOrCreate';
  const creates = type === 'DirectoryOrCreate' ? 'folder' : type === 'FileOrCreate' ? 'file' : undefined;
  return withoutUndefined({ type: 'bind', source, creates });
}

/** Docker never changes a volume's options, so each share and set of options has a name of its own. */
export function readNfs(fields: Fields, pathKey: string, mountOptions: readonly string[]): Backing['mount'] {
  const server = fields.requiredText('server');
  if (/[^\w.:-]/.test(server)) fields.invalid('server', 'is not a host name or address.', 'Fill in any placeholder.');
  const hasVersion = mountOptions.some((option) => /(^|,)(nfs)?vers=/.test(option));
  const o = [`addr=${server}`, ...(hasVersion ? [] : ['nfsvers=4']), ...mountOptions].join(',');
  const options = { type: 'nfs', o, device: `:${readAbsolutePath(fields, pathKey)}` };
  const source = `nfs_${createHash('sha256').update(JSON.stringify(options)).digest('hex').slice(0, 16)}`;
  const isReadOnly = fields.flag('readOnly');
  return withoutUndefined({ type: 'volume', source, driver: { name: 'local', options }, noCopy: true, isReadOnly });
}

function readProjected(fields: Fields): Volume {
  const mode = readDefaultMode(fields);
  const sources = fields.children('sources', volumeRules).flatMap((each) => {
    if (each.has('serviceAccountToken')) each.skip('serviceAccountToken');
    const keys = (['configMap', 'secret'] as const).filter((key) => each.has(key));
    return keys.map((key) => readFileSource(each.child(key), key, 'name', mode));
  });
  const isSecret = sources.some(({ variable }) => variable.startsWith(variablePathOf('Secret', '')));
  return { kind: 'files', isSecret, sources };
}

function readFileSource(fields: Fields, key: 'configMap' | 'secret', nameKey: string, mode: number): FileSource {
  const items = fields.children('items').map((item) =>
    withoutUndefined({
      key: readName(item, 'key', dataKey),
      path: readRelativePath(item, 'path') ?? item.missing('path') ?? '',
      mode: readMode(item, 'mode'),
    }),
  );
  return withoutUndefined({
    variable: variablePathOf(key === 'secret' ? 'Secret' : 'ConfigMap', readName(fields, nameKey, dnsName)),
    items: nonEmpty(items),
    mode,
    isOptional: fields.flag('optional') ?? false,
  });
}

function readDefaultMode(fields: Fields): number {
  return readMode(fields, 'defaultMode') ?? defaultFileMode;
}

function readMode(fields: Fields, key: string): Mount['mode'] {
  const mode = fields.integer(key, 0);
  if (mode === undefined || mode <= 0o777) return mode;
  return fields.invalid(key, 'is not a file mode.', 'Write it in octal with a leading zero, as in 0644.');
}

function readAbsolutePath(fields: Fields, key: string): string {
  const path = fields.requiredText(key);
  if (path !== '' && (!path.startsWith('/') || path.split('/').includes('..'))) {
    fields.invalid(key, 'must start with "/" and have no ".." in it.', 'Fill in any placeholder.');
  }
  return path;
}

/** Without its empty and "." steps. */
export function readRelativePath(fields: Fields, key: string): string | undefined {
  const path = fields.text(key);
  const steps = path?.split('/').filter((step) => step !== '' && step !== '.') ?? [];
  if (!path?.startsWith('/') && !steps.includes('..')) return steps.join('/') || undefined;
  return fields.invalid(key, 'must stay inside the volume.', 'Write it without ".." and without a leading "/".');
}
