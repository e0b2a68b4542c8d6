import type { Resource } from '../bundle.ts';
import { readMachineConfig } from '../pools/machine-config.ts';
import { readMachineConfigPool } from '../pools/machine-config-pool.ts';
import { readCronJob, readJob } from './batch.ts';
import { readClaim } from './claims.ts';
import { readConfigMap, readSecret } from './config-data.ts';
import { readIngress } from './ingress.ts';
import type { Manifest } from './manifest.ts';
import { dnsLabel, dnsName, type NameForm } from './names.ts';
import type { Rules } from './rules.ts';
import { readService } from './service.ts';
import { readStatefulSet } from './stateful-set.ts';
import { namespaceSpecRules, resourceRules, secretRules } from './unused-fields.ts';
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
const batch = ['batch/v1', 'batch/v1beta1'];
const networking = ['networking.k8s.io/v1', 'networking.k8s.io/v1beta1', 'extensions/v1beta1'];
const apps = ['apps/v1', 'apps/v1beta2', 'apps/v1beta1', 'extensions/v1beta1'];

/** The kinds that Roost runs. `refusedKinds` has advice for the others. */
export const kinds: Readonly<Record<string, Kind>> = {
  Deployment: { apiVersions: apps, nameForm: dnsName, rules: resourceRules, read: readDeployment },
  DaemonSet: { apiVersions: apps, nameForm: dnsName, rules: resourceRules, read: readDaemonSet },
  StatefulSet: { apiVersions: apps, nameForm: dnsLabel, rules: resourceRules, read: readStatefulSet },
  Job: { apiVersions: batch, nameForm: dnsName, rules: resourceRules, read: readJob },
  CronJob: { apiVersions: batch, nameForm: dnsName, rules: resourceRules, read: readCronJob },
  PersistentVolumeClaim: { apiVersions: core, nameForm: dnsName, rules: resourceRules, read: readClaim },
  Ingress: { apiVersions: networking, nameForm: dnsName, rules: resourceRules, read: readIngress },
  Service: { apiVersions: core, nameForm: dnsLabel, rules: resourceRules, read: readService },
  ConfigMap: { apiVersions: core, nameForm: dnsName, rules: secretRules, read: readConfigMap },
  Secret: { apiVersions: core, nameForm: dnsName, rules: secretRules, read: readSecret },
  Namespace: { apiVersions: core, nameForm: dnsLabel, rules: resourceRules, read: readNamespace },
  MachineConfigPool: { apiVersions: machines, nameForm: dnsName, rules: resourceRules, read: readMachineConfigPool },
  MachineConfig: { apiVersions: machines, nameForm: dnsName, rules: resourceRules, read: readMachineConfig },
};

function readNamespace({ fields, described }: Manifest): Resource {
  fields.child('spec', namespaceSpecRules);
  return { ...described, type: 'namespace', namespace: described.name };
}
