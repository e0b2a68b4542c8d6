import path from 'node:path';
import { refuseNewerFiles } from '@roost/shared/newer-format';
import { storeFormat } from './store/format.ts';

/** The newest format of each file in a server's data directory that this Roost reads. */
export const serverFormats: Readonly<Record<string, number>> = {
  'store/snapshot.json': storeFormat,
  'store/journal': storeFormat,
  'membership.json': 1,
  'variables.key': 1,
  'admin.token': 1,
  'agent.token': 1,
  'server.token': 1,
  'ca.pem': 1,
  'ca-key.pem': 1,
  'server-key.pem': 1,
  'etcd-ca.pem': 1,
  'etcd-ca-key.pem': 1,
  'etcd-member-key.pem': 1,
};

export function refuseNewerData(dataDir: string): Promise<void> {
  return refuseNewerFiles(Object.entries(serverFormats).map(([name, known]) => [path.join(dataDir, name), known]));
}
