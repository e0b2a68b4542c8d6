import { RoostError } from '@roost/shared/errors';

export interface ImageName {
  /** `docker.io` when none is written. */
  readonly registry: string;
  /** As Docker prints it: `busybox` for `docker.io/library/busybox`. */
  readonly repository: string;
  readonly tag: string | undefined;
  readonly digest: string | undefined;
}

export const dockerHub = 'docker.io';
const longestNameLength = 512;
const hostPattern = /^([a-zA-Z0-9][a-zA-Z0-9.-]*|\[[0-9a-fA-F:]+\])(:\d+)?$/;
const componentPattern = /^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$/;
const tailPattern = /^([^:@]+)(?::(\w[\w.-]{0,127}))?(?:@([a-z0-9]+:[0-9a-f]{32,}))?$/;

/** Also the guard that keeps a user's text from changing the meaning of a request's path. */
export function parseImageName(text: string): ImageName {
  const [first = '', ...others] = text.replace(/^https?:\/\//, '').split('/');
  const hasHost = others.length > 0 && (/[.:A-Z]/.test(first) || first === 'localhost');
  const [, name = '', tag, digest] = tailPattern.exec((hasHost ? others : [first, ...others]).join('/')) ?? [];
  const isValid =
    text.length <= longestNameLength &&
    (!hasHost || hostPattern.test(first)) &&
    name.split('/').every((component) => componentPattern.test(component));
  if (!isValid) {
    const quoted = JSON.stringify(text.slice(0, longestNameLength));
    throw new RoostError(
      'invalid',
      `The image ${quoted} is not a valid name. Write [registry/]name[:tag][@digest], with the name in lower case.`,
    );
  }
  const registry = hasHost ? registryOf(first) : dockerHub;
  const repository = registry === dockerHub ? name.replace(/^library\/(?=[^/]+$)/, '') : `${registry}/${name}`;
  return { registry, repository, tag: tag ?? (digest ? undefined : 'latest'), digest };
}

export function formatImageName({ repository, tag, digest }: ImageName): string {
  return `${repository}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}

/** The registry that a host name, or a URL as in Docker's config.json, stands for. */
export function registryOf(address: string): string {
  const host = address.replace(/^https?:\/\//, '').replace(/\/.*/s, '');
  return /^(index|registry-1)\.docker\.io$/.test(host) ? dockerHub : host;
}
