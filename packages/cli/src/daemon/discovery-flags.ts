import { messageOf, RoostError } from '@roost/shared/errors';
import { parseListener, type SocketAddress } from '@roost/shared/socket-address';
import type { Flag } from '../flags.ts';

export const discoveryFlags = {
  dns: listener("answer DNS here too; off leaves containers with Docker's DNS"),
  consulApi: listener("serve Consul's read-only catalog routes here, with no token; off by default"),
};

function listener(help: string): Flag<SocketAddress | 'off'> {
  return {
    valueName: 'ip:port|off',
    help,
    parse(value, name): SocketAddress | 'off' {
      try {
        return parseListener(value);
      } catch (cause) {
        throw new RoostError('invalid', `${name}: ${messageOf(cause)}`, { cause });
      }
    },
  };
}
