import { labelsFormat } from '@roost/agent/drivers/docker/labels';
import { agentFormats } from '@roost/agent/state/stored-formats';
import { installFormat } from '@roost/cli/install/record';
import { backupFormat } from '@roost/control/snapshot/snapshot';
import { storeFormat } from '@roost/control/store/format';
import { serverFormats } from '@roost/control/stored-formats';
import { protocolVersion } from '@roost/shared/protocol';
import { roostVersion } from '@roost/shared/version';

/** A sum, so that it rises with the format of any one file. */
function versionOf(formats: Readonly<Record<string, number>>): number {
  return Object.values(formats).reduce((sum, format) => sum + format - 1, 1);
}

/** The fixture of each format as today's code writes it. */
export const currentFixtures = {
  server: `server-${versionOf(serverFormats)}`,
  etcd: `etcd-${storeFormat}`,
  backup: `backup-${versionOf({ backupFormat, storeFormat })}`,
  agent: `agent-${versionOf(agentFormats)}`,
  labels: `labels-${labelsFormat}`,
  volume: 'volume-1',
  install: `install-${installFormat}`,
  protocol: `protocol-${protocolVersion}`,
  interface: `interface-${roostVersion}`,
} as const;
export type FormatName = keyof typeof currentFixtures;
