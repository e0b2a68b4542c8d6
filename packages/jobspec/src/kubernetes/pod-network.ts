import { isIP } from 'node:net';
import { clusterDomain } from '@roost/shared/frontend';
import type { Group } from '@roost/shared/job';
import type { Fields } from './fields.ts';

const hostName = /^[\w.-]+$/;

/** With no servers, a pod gets its agent's, which answers for Services. */
export function readDns(pod: Fields, namespace: string, usesHostNetwork: boolean): Group['dns'] {
  const policy = pod.oneOf('dnsPolicy', ['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None']);
  const config = pod.child('dnsConfig');
  const servers = config.texts('nameservers');
  const searches = config.texts('searches');
  if (!servers.every(isIP)) config.invalid('nameservers', 'must all be IP addresses.');
  if (!searches.every((name) => hostName.test(name))) config.invalid('searches', 'must all be domain names.');
  if (policy === 'None' && servers.length === 0) config.missing('nameservers', 'The dnsPolicy None needs one.');
  if (policy !== 'None' && servers.length > 0) {
    config.ignore('nameservers', "the agent's DNS answers first. To ask only these, write dnsPolicy: None");
  }
  const isInCluster =
    policy === 'ClusterFirstWithHostNet' || ((policy ?? 'ClusterFirst') === 'ClusterFirst' && !usesHostNetwork);
  const options = new Map<string, string | undefined>(isInCluster ? [['ndots', '5']] : []);
  for (const option of config.children('options')) {
    const [name, value] = [option.requiredText('name'), option.text('value')];
    if (/\s/.test(name + (value ?? ''))) option.invalid('', 'cannot have spaces in it.');
    options.set(name, value);
  }
  const own = isInCluster ? [`${namespace}.svc.${clusterDomain}`, `svc.${clusterDomain}`, clusterDomain] : [];
  const dns = {
    servers: policy === 'None' ? servers : [],
    searches: [...new Set([...own, ...searches])],
    options: [...options].map(([name, value]) => (value === undefined ? name : `${name}:${value}`)),
  };
  return Object.values(dns).some((list) => list.length > 0) ? dns : undefined;
}

/** As Docker writes them: "name:address". */
export function readHostAliases(pod: Fields): string[] {
  return pod.children('hostAliases').flatMap((alias) => {
    const address = alias.requiredText('ip');
    const names = alias.texts('hostnames');
    if (address !== '' && !isIP(address)) alias.invalid('ip', 'is not an IP address.');
    if (!names.every((name) => hostName.test(name))) alias.invalid('hostnames', 'must all be host names.');
    return names.map((name) => `${name}:${address}`);
  });
}
