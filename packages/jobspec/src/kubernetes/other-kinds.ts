/** Kinds that nothing here would read. What runs is the same without them. */
export const skippedKinds: readonly string[] = [
  ...['ServiceAccount', 'Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding', 'PodSecurityPolicy'],
  ...['PodDisruptionBudget', 'PriorityClass', 'StorageClass', 'IngressClass', 'ResourceQuota', 'LimitRange'],
  ...['HorizontalPodAutoscaler', 'VerticalPodAutoscaler', 'ServiceMonitor', 'PodMonitor', 'PrometheusRule'],
  ...['Certificate', 'Issuer', 'ClusterIssuer', 'IPAddressPool', 'L2Advertisement'],
];

const useIngress = 'Write an Ingress, which becomes tags for Traefik.';
const plainSecret = 'Apply the Secret itself.';

/** Kinds that Kubernetes has and Roost lacks, with what to do instead. */
export const refusedKinds: Readonly<Record<string, string>> = {
  Pod: 'Put it in the template of a Deployment or a Job.',
  ReplicaSet: 'Make it a Deployment.',
  ReplicationController: 'Make it a Deployment.',
  NetworkPolicy: 'Remove it if every pod may reach every Service.',
  IngressRoute: useIngress,
  HTTPRoute: useIngress,
  Middleware: "Define it in Traefik's own config, and name it as NAME@file.",
  SealedSecret: plainSecret,
  ExternalSecret: plainSecret,
  HelmRelease: 'Render it first: helm template CHART | roost apply -f -',
  Kustomization: 'Render it first: kustomize build | roost apply -f -',
};
