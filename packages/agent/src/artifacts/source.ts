import path from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { RoostError } from '@roost/shared/errors';
import type { Artifact } from '@roost/shared/task-files';

export type Source = HttpSource | GitSource;

export interface HttpSource {
  readonly kind: 'http';
  readonly url: URL;
  /** The part of an archive that is wanted: what follows `//`. */
  readonly subfolder: string;
  readonly filename: string;
  readonly checksum: string | undefined;
  readonly packing: Packing;
}

export interface GitSource {
  readonly kind: 'git';
  readonly remote: string;
  readonly subfolder: string;
  readonly ref: string | undefined;
  readonly depth: string | undefined;
  readonly sshKeyBase64: string | undefined;
}

export interface Packing {
  readonly archive?: 'tar' | 'zip';
  readonly compression?: 'gz' | 'bz2' | 'xz' | 'zst';
}

/** The longer of two endings comes first. */
const packings: readonly (Packing & { readonly endings: readonly string[] })[] = [
  { endings: ['tar.gz', 'tgz'], archive: 'tar', compression: 'gz' },
  { endings: ['tar.bz2', 'tbz2'], archive: 'tar', compression: 'bz2' },
  { endings: ['tar.xz', 'txz'], archive: 'tar', compression: 'xz' },
  { endings: ['tar.zst', 'tzst'], archive: 'tar', compression: 'zst' },
  { endings: ['tar'], archive: 'tar' },
  { endings: ['zip'], archive: 'zip' },
  ...(['gz', 'bz2', 'xz', 'zst'] as const).map((compression) => ({ endings: [compression], compression })),
];

/** Reads Nomad's `[getter::]address[//subfolder][?options]`. The `options` block wins over the query. */
export function parseSource({ source, options, mode }: Pick<Artifact, 'source' | 'options' | 'mode'>): Source {
  const [, getter, rest = '', query = ''] = /^(?:(\w+)::)?([^?]*)(?:\?(.*))?$/s.exec(source.trim()) ?? [];
  const [, address = rest, subfolder = ''] = /^((?:[\w+]+:\/\/)?(?:[^/]|\/(?!\/))+)\/\/(.*)$/.exec(rest) ?? [];
  const [whole, part] = rest.startsWith(`${address}//`) && address.endsWith(':') ? [rest, ''] : [address, subfolder];
  const settings = new Map([...new URLSearchParams(query), ...Object.entries(options)]);
  const isGit =
    getter === 'git' || (!getter && /^(git@|git:|ssh:|(github\.com|gitlab\.com|bitbucket\.org)\/)/.test(whole));
  if (isGit) return gitSource(whole, part, settings, mode);

  const url = httpUrlOf(getter, whole, settings);
  // What is left of the query goes out as it was written, since a signed URL breaks when it is encoded anew.
  const isOurs = (name: string): boolean => ['archive', 'checksum', 'filename'].includes(name);
  const kept = query.split('&').filter((pair) => {
    const [name = ''] = new URLSearchParams(pair).keys();
    return name !== '' && !isOurs(name) && !Object.hasOwn(options, name);
  });
  const added = new URLSearchParams(Object.entries(options).filter(([name]) => !isOurs(name)));
  url.search = [...kept, added.toString()].filter(Boolean).join('&');
  const name = nameIn(url);
  const packing = packingOf(name, settings.get('archive'));
  const filename = settings.get('filename') ?? (packing.compression ? name.replace(/\.(gz|bz2|xz|zst)$/, '') : name);
  return { kind: 'http', url, subfolder: part, filename, checksum: settings.get('checksum'), packing };
}

/** The last part of a URL's path. */
export function nameIn(url: URL): string {
  return path.posix.basename(percentDecoded(url.pathname));
}

/** Takes the user, the password and the query out of every address in a text. */
export function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)[^\s/]*@/g, '$1').replace(/\?[^\s'"]+/g, '');
}

function httpUrlOf(getter: string | undefined, address: string, settings: ReadonlyMap<string, string>): URL {
  const isBucketHost = /^[^/]*\.(amazonaws|googleapis)\.com\//.test(address);
  const isBucket = getter === 's3' || getter === 'gcs' || isBucketHost || /^(s3|gs|gcs):/.test(address);
  const plain = isBucketHost ? `https://${address}` : address;
  const isHttp = /^https?:\/\//i.test(plain) && URL.canParse(plain);
  if (isBucket && (!isHttp || [...settings.keys()].some((name) => name.startsWith('aws_')))) {
    throw new RoostError('unsupported', 'Roost does not sign in to S3 or GCS; give a public or presigned https:// URL');
  }
  if (!isHttp || !(isBucket || getter === undefined || /^https?$/.test(getter))) {
    throw new RoostError('unsupported', 'its source must start with http://, https://, git:: or github.com/');
  }
  const gcsApi = /^https:\/\/www\.googleapis\.com\/storage\/v1\//;
  return new URL(isBucket ? plain.replace(gcsApi, 'https://storage.googleapis.com/') : plain);
}

function packingOf(name: string, archive: string | undefined): Packing {
  if (archive !== undefined && /^(false|f|0)$/i.test(archive)) return {};
  const matches = (ending: string): boolean => (archive ? archive === ending : name.endsWith(`.${ending}`));
  const packing = packings.find(({ endings }) => endings.some(matches));
  if (packing || !archive) return packing ?? {};
  const known = packings.flatMap(({ endings }) => endings).join(', ');
  throw new RoostError('invalid', `archive = "${archive}" is not one of false, ${known}`);
}

function gitSource(
  address: string,
  subfolder: string,
  settings: ReadonlyMap<string, string>,
  mode: Artifact['mode'],
): GitSource {
  const unknown = [...settings.keys()].find((name) => !['ref', 'depth', 'sshkey'].includes(name));
  if (unknown) throw new RoostError('invalid', `a git source takes ref, depth and sshkey, and not "${unknown}"`);
  const [ref, depth] = [settings.get('ref'), settings.get('depth')];
  if (ref?.startsWith('-')) throw new RoostError('invalid', `"${ref}" is not a branch, a tag or a commit`);
  if (depth && !/^\d+$/.test(depth)) throw new RoostError('invalid', `depth = "${depth}" is not a whole number`);
  const common = {
    kind: 'git',
    ref,
    depth: Number(depth) ? depth : undefined,
    sshKeyBase64: settings.get('sshkey'),
  } as const;

  const [, repository, inner = ''] =
    /^((?:github\.com|gitlab\.com|bitbucket\.org)\/[^/]+\/[^/]+)\/?(.*)$/.exec(address) ?? [];
  if (repository) {
    const remote = `https://${repository.replace(/\.git$/, '')}.git`;
    return { ...common, remote, subfolder: path.posix.join(inner, subfolder) };
  }
  if (mode !== 'file' || subfolder) return { ...common, remote: address, subfolder };
  const slash = address.lastIndexOf('/');
  return { ...common, remote: address.slice(0, slash), subfolder: address.slice(slash + 1) };
}
