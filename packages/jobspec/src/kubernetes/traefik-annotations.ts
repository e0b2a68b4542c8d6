import { nonEmptyMap } from '../optional.ts';
import type { Fields } from './fields.ts';

type Settings = Record<string, string>;

const prefix = 'traefik.ingress.kubernetes.io/';
const routerKey =
  /^router\.(entrypoints|middlewares|priority|tls(\.(certresolver|options|domains\.\d+\.(main|sans)))?|observability\.\w+)$/;
const balancerKey = /^service\.(serversscheme|serverstransport|passhostheader|sticky\.cookie(\.\w+)?)$/;
const pathMatcherKey = `${prefix}router.pathmatcher`;
const backendProtocolKey = 'nginx.ingress.kubernetes.io/backend-protocol';
/** Skipping one of these would open a site that its owner had closed. */
const guardKey = /ingress\.kubernetes\.io\/(auth-(type|url|secret|tls-secret)|(white|allow|deny)list-source-range)$/;

/** Whether an Ingress or a Service acts on this annotation. */
export function isForTraefik(kind: string, key: string): boolean {
  const own = key.startsWith(prefix) ? key.slice(prefix.length) : '';
  if (kind === 'Service') return balancerKey.test(own);
  return kind === 'Ingress' && (routerKey.test(own) || key === pathMatcherKey || key === backendProtocolKey);
}

export function readRouterSettings(annotations: Fields): {
  router: Settings;
  balancer: Settings;
  pathMatcher?: string;
} {
  for (const key of annotations.keys().filter((each) => guardKey.test(each))) {
    const instead = `Without it the site would be open. Name a Traefik middleware in ${prefix}router.middlewares instead.`;
    annotations.unsupported(key, "another controller's access rules", instead);
  }
  const protocol = annotations.oneOf(backendProtocolKey, ['HTTP', 'HTTPS', 'GRPC', 'GRPCS']);
  const scheme = protocol && { HTTP: 'http', HTTPS: 'https', GRPC: 'h2c', GRPCS: 'https' }[protocol];
  return {
    router: settingsUnder(annotations, routerKey),
    balancer: scheme ? { 'server.scheme': scheme } : {},
    pathMatcher: annotations.oneOf(pathMatcherKey, ['Path', 'PathPrefix', 'PathRegexp']),
  };
}

export function readBalancerSettings(annotations: Fields): Settings | undefined {
  return nonEmptyMap(settingsUnder(annotations, balancerKey));
}

/** Under the names that Traefik's tags have for them. */
function settingsUnder(annotations: Fields, pattern: RegExp): Settings {
  const keys = annotations.keys().filter((key) => key.startsWith(prefix) && pattern.test(key.slice(prefix.length)));
  return Object.fromEntries(
    keys.sort().map((key) => {
      const value = annotations.text(key)?.trim() ?? '';
      if (/[^ -~]/.test(value)) annotations.invalid(key, 'must be one line of ASCII.');
      if (value.includes('@kubernetescrd')) {
        annotations.notice(
          key,
          'names a custom resource, and the route fails until it names one that Traefik has, as in NAME@file.',
        );
      }
      const name = key.slice(key.indexOf('.', prefix.length) + 1);
      return [name.replace(/\.(\d+)\./, '[$1].').replace('serversscheme', 'server.scheme'), value];
    }),
  );
}
