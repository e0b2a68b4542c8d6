import type { Json } from '@roost/shared/data';

/** What becomes of a field that Kubernetes has and no reader acts on. At its default it asks for nothing. */
export type Rule =
  | { readonly kind: 'bookkeeping' }
  | { readonly kind: 'harmless'; readonly why: string; readonly byDefault?: Json }
  | { readonly kind: 'refused'; readonly what: string; readonly instead: string; readonly byDefault?: Json };
export type Rules = Readonly<Record<string, Rule>>;

/** Written by a Kubernetes server for itself, and left in by `kubectl get -o yaml`. */
function bookkeeping(...keys: string[]): Rules {
  return Object.fromEntries(keys.map((key) => [key, { kind: 'bookkeeping' }]));
}

/** The same thing runs without it. */
function harmless(why: string, byDefault?: Json): Rule {
  return { kind: 'harmless', why, byDefault };
}

/** Without it, something different or less safe would run. */
function refused(what: string, instead = 'Remove it if the app can do without.', byDefault?: Json): Rule {
  return { kind: 'refused', what, instead, byDefault };
}

const noApi = 'Roost has no Kubernetes API for a pod to call';
const noPriorities = 'Roost does not rank pods';
const noTerminationMessage = 'Roost shows the exit code and the logs instead';
const noTerminal = 'nothing attaches to a container';
const linuxOnly = harmless('Roost runs Linux containers');
const volumes = refused('volumes', 'Pass settings with env or envFrom. Data that must last needs a Nomad job file.');
const hardening = "Remove it to run with Docker's default confinement.";
const useHostPort = 'Remove it, and give the container a hostPort to be reached from outside the cluster.';
const dockersDefault = { type: 'RuntimeDefault' };

export const resourceRules = bookkeeping('status');
export const listRules = bookkeeping('apiVersion', 'kind', 'metadata');
export const namespaceSpecRules = bookkeeping('finalizers');

export const metadataRules = bookkeeping(
  'clusterName',
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'finalizers',
  'generateName',
  'generation',
  'managedFields',
  'ownerReferences',
  'resourceVersion',
  'selfLink',
  'uid',
);

/** Kubernetes itself takes no notice of a template's name. */
export const templateMetadataRules = { ...metadataRules, ...bookkeeping('name', 'namespace') };

export const workloadRules: Rules = {
  ...bookkeeping('templateGeneration'),
  rollbackTo: refused('a rollback from a file', 'Remove it, and run: roost rollout undo'),
};

export const podRules: Rules = {
  volumes,
  activeDeadlineSeconds: refused('a time limit on a pod'),
  automountServiceAccountToken: harmless(noApi),
  serviceAccount: harmless(noApi, 'default'),
  serviceAccountName: harmless(noApi, 'default'),
  dnsConfig: refused('DNS settings for a pod'),
  ephemeralContainers: refused('ephemeral containers'),
  hostAliases: refused('entries in /etc/hosts'),
  hostIPC: refused("sharing the host's IPC namespace"),
  hostPID: refused("sharing the host's processes"),
  hostUsers: refused('user namespaces', hardening, true),
  hostname: refused('naming the host of a pod'),
  hostnameOverride: refused('naming the host of a pod'),
  imagePullSecrets: harmless('each node pulls with its own credentials, from docker login'),
  os: refused('other systems than Linux', 'Remove it.', { name: 'linux' }),
  overhead: harmless('Roost sets nothing aside for the runtime'),
  preemptionPolicy: harmless(noPriorities, 'PreemptLowerPriority'),
  priority: harmless(noPriorities),
  priorityClassName: harmless(noPriorities),
  readinessGates: refused('readiness gates', 'Use a readinessProbe.'),
  resourceClaims: refused('claims on devices'),
  resources: refused('resources for a whole pod', 'Give each container its own.'),
  runtimeClassName: refused('other container runtimes'),
  schedulerName: harmless('Roost has one scheduler', 'default-scheduler'),
  schedulingGates: refused('scheduling gates', 'Set replicas to 0 until it may run.'),
  setHostnameAsFQDN: harmless('pods have no DNS names'),
  shareProcessNamespace: refused('sharing processes between containers'),
  subdomain: harmless('pods have no DNS names'),
  tolerations: harmless("Roost's nodes have no taints"),
};

const securityRules: Rules = {
  appArmorProfile: refused('AppArmor profiles', hardening, dockersDefault),
  seLinuxOptions: refused('SELinux labels', hardening),
  seccompProfile: refused('seccomp profiles other than RuntimeDefault', hardening, dockersDefault),
  windowsOptions: linuxOnly,
};

export const podSecurityRules: Rules = {
  ...securityRules,
  fsGroup: harmless('the pod has no volumes'),
  fsGroupChangePolicy: harmless('the pod has no volumes'),
  seLinuxChangePolicy: harmless('the pod has no volumes'),
  supplementalGroups: refused('supplemental groups', 'Use runAsGroup.'),
  supplementalGroupsPolicy: refused('leaving out the groups of the image', hardening, 'Merge'),
  sysctls: refused('kernel parameters'),
};

export const containerSecurityRules: Rules = {
  ...securityRules,
  allowPrivilegeEscalation: refused('forbidding privilege escalation', hardening, true),
  capabilities: refused('adding or dropping capabilities', hardening),
  procMount: refused('an unmasked /proc', hardening, 'Default'),
  readOnlyRootFilesystem: refused('a read-only root file system', hardening),
};

export const containerRules: Rules = {
  volumeDevices: volumes,
  volumeMounts: volumes,
  resizePolicy: harmless('a change of resources replaces the pod'),
  restartPolicyRules: refused('restart rules'),
  stdin: refused('keeping standard input open', 'Remove it. To keep a shell image alive, run: sleep infinity'),
  stdinOnce: harmless(noTerminal),
  tty: harmless(noTerminal),
  terminationMessagePath: harmless(noTerminationMessage, '/dev/termination-log'),
  terminationMessagePolicy: harmless(noTerminationMessage, 'File'),
};

export const containerPortRules: Rules = {
  hostIP: refused('choosing the address of a hostPort', "Remove it to use the node's address.", '0.0.0.0'),
};

export const lifecycleRules: Rules = {
  postStart: refused('postStart hooks', "Use an init container, or do it in the container's command."),
  stopSignal: refused('another stop signal', 'Set STOPSIGNAL in the image.', 'SIGTERM'),
};

export const probeRules: Rules = {
  terminationGracePeriodSeconds: harmless("the pod's grace period applies"),
};

export const resourcesRules: Rules = { claims: refused('claims on devices') };
export const amountRules: Rules = { 'ephemeral-storage': harmless('Roost does not measure the use of disks') };
export const envSourceRules: Rules = { fileKeyRef: volumes };

export const podAffinityRules: Rules = {
  requiredDuringSchedulingIgnoredDuringExecution: refused(
    'placing a pod beside others',
    'Give both the same nodeSelector, or put the containers in one pod.',
  ),
  preferredDuringSchedulingIgnoredDuringExecution: harmless('Roost does not draw a pod towards others'),
};

const ownPodsOnly = 'Roost counts the pods of this workload that will remain after a rollout';

export const podTermRules: Rules = {
  matchLabelKeys: harmless(ownPodsOnly),
  mismatchLabelKeys: refused('keeping away from other workloads'),
  namespaceSelector: refused('keeping away from other namespaces'),
  namespaces: refused('keeping away from other namespaces'),
};

export const spreadRules: Rules = {
  matchLabelKeys: harmless(ownPodsOnly),
  minDomains: harmless('Roost spreads over the nodes that there are', 1),
  nodeAffinityPolicy: harmless('Roost spreads over the nodes that the pod can run on', 'Honor'),
  nodeTaintsPolicy: harmless("Roost's nodes have no taints", 'Ignore'),
};

/** Values of a Service's `type`, other than ClusterIP. */
export const refusedServiceTypes: Readonly<Record<string, string>> = {
  NodePort: useHostPort,
  LoadBalancer: useHostPort,
  ExternalName: "Give the outside name to the app's env instead.",
};

const insideOnly = 'the Service is reached only from inside the cluster';

export const serviceRules: Rules = {
  ...bookkeeping('clusterIPs'),
  allocateLoadBalancerNodePorts: harmless(insideOnly, true),
  externalIPs: refused('outside addresses for a Service', useHostPort),
  externalName: refused('a Service for an outside name'),
  externalTrafficPolicy: harmless(insideOnly, 'Cluster'),
  healthCheckNodePort: harmless(insideOnly),
  internalTrafficPolicy: refused('keeping traffic on one node', undefined, 'Cluster'),
  ipFamilies: harmless('a Service has one IPv4 address', ['IPv4']),
  ipFamilyPolicy: harmless('a Service has one IPv4 address', 'SingleStack'),
  loadBalancerClass: harmless(insideOnly),
  loadBalancerIP: harmless(insideOnly),
  loadBalancerSourceRanges: harmless(insideOnly),
  publishNotReadyAddresses: refused('sending traffic to pods that are not ready'),
  sessionAffinity: refused('sticky sessions', undefined, 'None'),
  sessionAffinityConfig: harmless('sessions are not sticky'),
  trafficDistribution: harmless('every ready pod gets an equal share'),
};

export const servicePortRules: Rules = {
  appProtocol: harmless('a Service passes connections on without reading them'),
  nodePort: refused('node ports', useHostPort),
};

export const secretRules: Rules = { ...resourceRules, immutable: harmless('a later apply can change the values') };
export const configMapRules: Rules = { ...secretRules, binaryData: refused('binary values', 'Put text under data.') };

const byCommand = (what: string, byDefault?: Json): Rule =>
  refused(what, 'Remove it, and make the change with a command in the annotation roost/update.', byDefault);
const osImages = byCommand('images of the operating system');

export const machineConfigPoolRules: Rules = {
  ...bookkeeping('configuration'),
  pinnedImageSets: harmless('a node pulls an image when a job needs it'),
};

export const machineConfigRules: Rules = {
  baseOSExtensionsContainerImage: osImages,
  extensions: byCommand('extensions'),
  fips: byCommand('FIPS mode'),
  kernelArguments: byCommand('kernel arguments'),
  kernelType: byCommand('other kernels', 'default'),
  osImageURL: osImages,
};

const noFetching = 'Roost fetches no remote sources';
const disks = byCommand('changes to disks');

export const ignitionRules = {
  config: {
    kernelArguments: byCommand('kernel arguments'),
    networkd: refused('networkd units', 'Write them as files in /etc/systemd/network.'),
    passwd: byCommand('users, groups and SSH keys'),
  },
  ignition: {
    config: refused('merging other configs', 'Make each a MachineConfig of its own.', {
      replace: { verification: {} },
    }),
    proxy: harmless(noFetching),
    security: harmless(noFetching, { tls: {} }),
    timeouts: harmless(noFetching),
  },
  storage: {
    directories: refused('directories', "Remove it: a file's folders are made for it."),
    disks,
    filesystems: disks,
    links: byCommand('links'),
    luks: disks,
    raid: disks,
  },
  file: {
    append: refused('appending to a file', 'Give the whole file, or a file of its own in a .d folder.'),
    filesystem: refused('other filesystems', 'Write filesystem: root, and the full path.', 'root'),
  },
  contents: { httpHeaders: harmless(noFetching) },
} satisfies Record<string, Rules>;

const removeAccess = `Remove it: ${noApi}.`;
const nomadJob = (what: string): string => `Write it as a Nomad job file with ${what}.`;

/** Kinds that Kubernetes has and Roost lacks, with what to do instead. */
export const refusedKinds: Readonly<Record<string, string>> = {
  Pod: 'Put it in the template of a Deployment.',
  ReplicaSet: 'Make it a Deployment.',
  ReplicationController: 'Make it a Deployment.',
  StatefulSet: nomadJob('a named volume'),
  Job: nomadJob('type = "batch"'),
  CronJob: nomadJob('a periodic block'),
  PersistentVolume: nomadJob('a named volume'),
  PersistentVolumeClaim: nomadJob('a named volume'),
  Ingress: useHostPort,
  HorizontalPodAutoscaler: 'Remove it, and set the number of replicas with: roost scale',
  NetworkPolicy: 'Remove it if every pod may reach every Service.',
  PodDisruptionBudget: 'Remove it: a drain starts each replacement before it stops the old pod.',
  ServiceAccount: removeAccess,
  Role: removeAccess,
  RoleBinding: removeAccess,
  ClusterRole: removeAccess,
  ClusterRoleBinding: removeAccess,
  Kustomization: 'Render it first: kustomize build | roost apply -f -',
};
