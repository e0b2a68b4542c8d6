import { bookkeeping, harmless, type Rules, refused, skipped } from './rules.ts';

const noTerminationMessage = 'Roost shows the exit code and the logs instead';
const noTerminal = 'nothing attaches to a container';
const linuxOnly = harmless('Roost runs Linux containers');
const noTimeLimit = harmless('Roost lets a pod run for as long as it takes. Put its command behind timeout');
const hardening = "Remove it to run with Docker's default confinement.";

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

export const statefulSetRules: Rules = {
  // With one pod there is no order to keep, and any headless Service that selects it answers for its name.
  ...bookkeeping('serviceName', 'podManagementPolicy'),
  ordinals: refused('numbering from another start', 'Remove it.', { start: 0 }),
  persistentVolumeClaimRetentionPolicy: harmless('only roost volume delete removes data', {
    whenDeleted: 'Retain',
    whenScaled: 'Retain',
  }),
};

export const jobRules: Rules = {
  ...bookkeeping('selector', 'manualSelector'),
  activeDeadlineSeconds: noTimeLimit,
  backoffLimitPerIndex: refused('retries for each index', 'Use backoffLimit, which Roost counts for each pod.'),
  maxFailedIndexes: refused('a limit on failed indexes'),
  podFailurePolicy: refused('rules for failures'),
  podReplacementPolicy: skipped('TerminatingOrFailed'),
  successPolicy: refused('rules for success'),
  ttlSecondsAfterFinished: skipped(),
};

export const cronJobRules: Rules = {
  failedJobsHistoryLimit: skipped(1),
  successfulJobsHistoryLimit: skipped(3),
  startingDeadlineSeconds: harmless('one run makes up for those that were missed, however late'),
};

export const claimTemplateRules = bookkeeping('apiVersion', 'kind', 'status');
const copying = refused('filling a claim from another', 'Remove it, and use roost volume export and import.');
const volumeMode = refused('block volumes', 'Use Filesystem.', 'Filesystem');
export const claimRules: Rules = {
  dataSource: copying,
  dataSourceRef: copying,
  volumeAttributesClassName: skipped(),
  volumeMode,
};
export const persistentVolumeRules: Rules = {
  ...bookkeeping('accessModes'),
  capacity: skipped(),
  persistentVolumeReclaimPolicy: skipped('Retain'),
  volumeMode,
};

const otherStorage = refused('this kind of volume', 'Use a persistentVolumeClaim, an emptyDir, a hostPath or nfs.');
export const volumeRules: Rules = {
  ...Object.fromEntries(['csi', 'ephemeral', 'image', 'iscsi', 'cephfs', 'rbd'].map((key) => [key, otherStorage])),
  downwardAPI: refused('facts about the pod as files', 'Pass them with env and fieldRef.'),
};
export const mountRules: Rules = {
  recursiveReadOnly: refused('read-only submounts', 'Remove it.', 'Disabled'),
  subPathExpr: refused('variables in a subPath', 'Write the path out, as subPath.'),
};

export const ingressRules: Rules = { ingressClassName: skipped() };
export const backendRules: Rules = { resource: refused('backends other than Services', 'Name a Service.') };

export const podRules: Rules = {
  activeDeadlineSeconds: noTimeLimit,
  automountServiceAccountToken: skipped(),
  serviceAccount: skipped('default'),
  serviceAccountName: skipped('default'),
  ephemeralContainers: refused('ephemeral containers'),
  hostUsers: refused('user namespaces', hardening, true),
  hostnameOverride: refused('naming the host of a pod'),
  imagePullSecrets: harmless('each node pulls with its own credentials, from docker login'),
  os: refused('other systems than Linux', 'Remove it.', { name: 'linux' }),
  overhead: harmless('Roost sets nothing aside for the runtime'),
  preemptionPolicy: skipped('PreemptLowerPriority'),
  priority: skipped(),
  priorityClassName: skipped(),
  readinessGates: refused('readiness gates', 'Use a readinessProbe.'),
  resourceClaims: refused('claims on devices'),
  resources: refused('resources for a whole pod', 'Give each container its own.'),
  schedulerName: harmless('Roost has one scheduler', 'default-scheduler'),
  schedulingGates: refused('scheduling gates', 'Set replicas to 0 until it may run.'),
  setHostnameAsFQDN: harmless('pods have no DNS names'),
  shareProcessNamespace: refused('sharing processes between containers'),
  subdomain: harmless('pods have no DNS names'),
  tolerations: skipped(),
};

const securityRules: Rules = {
  seLinuxOptions: refused('SELinux labels', hardening),
  windowsOptions: linuxOnly,
};

export const podSecurityRules: Rules = {
  ...securityRules,
  fsGroupChangePolicy: skipped(),
  seLinuxChangePolicy: skipped(),
  supplementalGroupsPolicy: refused('leaving out the groups of the image', hardening, 'Merge'),
};

export const containerSecurityRules: Rules = {
  ...securityRules,
  procMount: refused('an unmasked /proc', hardening, 'Default'),
};

export const containerRules: Rules = {
  volumeDevices: refused('block volumes', 'Mount the device with a hostPath.'),
  resizePolicy: harmless('a change of resources replaces the pod'),
  restartPolicyRules: refused('restart rules'),
  stdinOnce: harmless(noTerminal),
  terminationMessagePath: harmless(noTerminationMessage, '/dev/termination-log'),
  terminationMessagePolicy: harmless(noTerminationMessage, 'File'),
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
export const envSourceRules: Rules = { fileKeyRef: refused('variables from files', 'Use a ConfigMap or a Secret.') };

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

export const serviceRules: Rules = {
  ...bookkeeping('clusterIPs'),
  allocateLoadBalancerNodePorts: skipped(true),
  externalIPs: refused('outside addresses for a Service', 'Remove it, and use the type LoadBalancer.'),
  externalTrafficPolicy: harmless(
    "every node takes traffic, and pods see a node's address, not the client's",
    'Cluster',
  ),
  healthCheckNodePort: skipped(),
  internalTrafficPolicy: refused('keeping traffic on one node', undefined, 'Cluster'),
  ipFamilies: harmless('a Service has one IPv4 address', ['IPv4']),
  ipFamilyPolicy: harmless('a Service has one IPv4 address', 'SingleStack'),
  loadBalancerClass: skipped(),
  loadBalancerIP: harmless("the Service is on every node's own address"),
  loadBalancerSourceRanges: refused('limiting who may connect', "Remove it, and use the hosts' firewall."),
  publishNotReadyAddresses: harmless('only ready pods get traffic'),
  sessionAffinity: refused('sticky sessions', undefined, 'None'),
  sessionAffinityConfig: harmless('sessions are not sticky'),
  trafficDistribution: harmless('every ready pod gets an equal share'),
};

export const servicePortRules: Rules = {
  appProtocol: harmless('a Service passes connections on without reading them'),
};

export const secretRules: Rules = { ...resourceRules, immutable: harmless('a later apply can change the values') };
