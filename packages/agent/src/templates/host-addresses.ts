import { existsSync, readFileSync } from 'node:fs';
import os from 'node:os';
import type { InterfaceAddress } from '@roost/shared/template/context';

const routeTable = '/proc/net/route';

/** For `sockaddr`. */
export function hostAddresses(): InterfaceAddress[] {
  const routes = existsSync(routeTable) ? readFileSync(routeTable, 'utf8') : '';
  const defaultName = /^(\S+)\s+0{8}\s/m.exec(routes)?.[1];
  return Object.entries(os.networkInterfaces()).flatMap(([name, entries = []]) =>
    entries.map(({ address, cidr }) => {
      return { name, address, prefixLength: Number(cidr?.split('/')[1] ?? 0), isDefault: name === defaultName };
    }),
  );
}
