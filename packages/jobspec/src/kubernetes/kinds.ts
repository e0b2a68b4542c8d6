import type { Resource } from '../bundle.ts';
import { readMachineConfig } from '../pools/machine-config.ts';
import { readMachineConfigPool } from '../pools/machine-config-pool.ts';
import { readConfigMap, readSecret } from './config-data.ts';
import type { Manifest } from './manifest.ts';
import { dnsLabel, dnsName, type NameForm } from './names.ts';
import { readService } from './service.ts';
import { configMapRules, namespaceSpecRules, type Rules, resourceRules, secretRules } from './unused-fields.ts';
import { readDaemonSet, readDeployment } from './workload.ts';

export interface Kind {
  /** Today's comes first. */
  readonly apiVersions: readonly string[];
  readonly nameForm: NameForm;
  readonly rules: Rules;
  read(manifest: Manifest): Resource;
}

const core = ['v1'];
const machines = ['machineconfiguration.openshift.io/v1'];
const apps = ['apps/v1', 'apps/v1beta2', 'apps/v1beta1', 'extensions/v1beta1'];

/** The kinds that Roost runs. `refusedKinds` has advice for the others. */
export const kinds: Readonly<Record<string, Kind>> = {
  Deployment: { apiVersions: apps, nameForm: dnsName, rules: resourceRules, read: readDeployment },
  DaemonSet: { apiVersions: apps, nameForm: dnsName, rules: resourceRules, read: readDaemonSet },
  Service: { apiVersions: core, nameForm: dnsLabel, rules: resourceRules, read: readService },
  ConfigMap: { apiVersions: core, nameForm: dnsName, rules: configMapRules, read: readConfigMap },
  Secret: { apiVersions: core, nameForm: dnsName, rules: secretRules, read: readSecret },
  Namespace: { apiVersions: core, nameForm: dnsLabel, rules: resourceRules, read: readNamespace },
  MachineConfigPool: { apiVersions: machines, nameForm: dnsName, rules: resourceRules, read: readMachineConfigPool },
  MachineConfig: { apiVersions: machines, nameForm: dnsName, rules: resourceRules, read: readMachineConfig },
};

function readNamespace({ fields, described }: Manifest): Resource {
  fields.child('spec', namespaceSpecRules);
  return { ...described, type: 'namespace', namespace: described.name };
}
