import type { IngressRoute } from '@roost/shared/frontend';
import type { Resource } from '../bundle.ts';
import type { Fields } from './fields.ts';
import type { Manifest } from './manifest.ts';
import { dnsLabel, readName } from './names.ts';
import { readPortReference } from './ports.ts';
import { readRouterSettings } from './traefik-annotations.ts';
import { backendRules, ingressRules } from './unused-fields.ts';

type Backend = Pick<IngressRoute, 'service' | 'port'>;

export function readIngress(manifest: Manifest): Resource {
  const { namespace, name } = manifest.described;
  const spec = manifest.fields.requiredChild('spec', ingressRules);
  const { router, balancer, pathMatcher } = readRouterSettings(manifest.annotationFields);
  const hasTls = readTls(spec);
  const routeTo = (backend: Backend, host: string, path: string, own: object): Omit<IngressRoute, 'name'> => ({
    host,
    path,
    ...backend,
    router: { ...(hasTls(host) && { tls: 'true' }), ...router, ...own },
    balancer,
  });

  const routes = spec.children('rules').flatMap((rule) => {
    const host = readHost(rule);
    const paths = rule.requiredChild('http').children('paths');
    return paths.flatMap((fields) => {
      const path = fields.text('path') ?? '/';
      const matchers = [host && hostMatcherOf(host), readPathMatcher(fields, path, pathMatcher)];
      const backend = readBackend(fields.requiredChild('backend', backendRules));
      return host === undefined ? [] : routeTo(backend, host, path, { rule: matchers.filter(Boolean).join(' && ') });
    });
  });
  // The beta versions call it "backend".
  for (const key of ['defaultBackend', 'backend'].filter((each) => spec.has(each))) {
    const last = { rule: matcher('PathPrefix', '/'), priority: '1' };
    routes.push(routeTo(readBackend(spec.child(key, backendRules)), '', '', last));
  }
  // A dot would end the name within a tag, and no name in Kubernetes has an underscore.
  const named = routes.map((route, at) => ({ name: `${namespace}_${name.replaceAll('.', '_')}_${at}`, ...route }));
  return { ...manifest.described, type: 'ingress', ingress: { namespace, name, routes: named } };
}

/** Says for a host whether it is served over TLS. An entry that lists no hosts is for all. */
function readTls(spec: Fields): (host: string) => boolean {
  const lists = spec.children('tls').map((entry) => {
    if (entry.text('secretName')) entry.ignore('secretName', 'Traefik serves the certificates in its own config');
    return entry.texts('hosts');
  });
  const covers = (hosts: readonly string[], host: string): boolean =>
    hosts.length === 0 || hosts.includes(host) || hosts.includes(host.replace(/^[^.]+/, '*'));
  return (host) => lists.some((hosts) => covers(hosts, host));
}

/** Empty for any host, and undefined for a rule that is left out. */
function readHost(rule: Fields): string | undefined {
  const host = rule.text('host') ?? '';
  if (/^((\*\.)?[a-z\d][a-z\d.-]{0,252})?$/i.test(host)) return host;
  if (!/\$\{\w+[^}]*\}/.test(host))
    return rule.invalid('host', 'is not a host name.', 'Write it like app.example.org.');
  rule.notice('host', 'has a placeholder, so this rule is left out. Fill it in first, as envsubst does.');
  return undefined;
}

function hostMatcherOf(host: string): string {
  if (!host.startsWith('*.')) return matcher('Host', host);
  return matcher('HostRegexp', `^[^.]+${host.slice(1).replaceAll('.', '\\.')}$`);
}

function readPathMatcher(fields: Fields, path: string, chosen: string | undefined): string {
  const type = fields.oneOf('pathType', ['Exact', 'Prefix', 'ImplementationSpecific']) ?? 'ImplementationSpecific';
  if (!/^\/[!-~]*$/.test(path)) fields.invalid('path', 'must start with "/", and be ASCII with no spaces.');
  if (type === 'Exact') return matcher('Path', path);
  if (type === 'ImplementationSpecific') {
    if (!chosen && /[(*$]/.test(path)) {
      fields.notice(
        'path',
        'is plain text. For a pattern, set the annotation router.pathmatcher of Traefik to PathRegexp.',
      );
    }
    return matcher(chosen ?? 'PathPrefix', path);
  }
  // Kubernetes matches whole steps, so /app takes /app/x and not /apple.
  const stem = path.replace(/\/+$/, '');
  return stem ? `(${matcher('Path', stem)} || ${matcher('PathPrefix', `${stem}/`)})` : matcher('PathPrefix', '/');
}

/** Traefik reads Go's strings. Between backticks all is text but a backtick, and ASCII in JSON's quotes is Go's too. */
function matcher(name: string, text: string): string {
  return `${name}(${text.includes('`') ? JSON.stringify(text) : `\`${text}\``})`;
}

function readBackend(backend: Fields): Backend {
  if (backend.has('serviceName')) {
    const port = readPortReference(backend, 'servicePort') ?? backend.missing('servicePort') ?? 0;
    return { service: readName(backend, 'serviceName', dnsLabel), port };
  }
  const service = backend.requiredChild('service');
  const port = service.requiredChild('port');
  return {
    service: readName(service, 'name', dnsLabel),
    port: port.text('name') ?? readPortReference(port, 'number') ?? port.missing('number') ?? 0,
  };
}
