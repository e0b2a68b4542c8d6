import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';

/** A kind of resource and, unless all of that kind are meant, one name. */
export interface ResourceName {
  readonly kind: Kind;
  readonly name?: string;
}

/** A Deployment and its kin are all jobs, and a Pod is an allocation. */
export type Kind = keyof typeof spellings;

/** The first of each is how kubectl prints it. Plurals need no entry. */
const spellings = {
  Deployment: ['deployment.apps', 'deployment', 'deploy'],
  DaemonSet: ['daemonset.apps', 'daemonset', 'ds'],
  StatefulSet: ['statefulset.apps', 'statefulset', 'sts'],
  Job: ['job', 'job'],
  CronJob: ['cronjob.batch', 'cronjob', 'cj'],
  Pod: ['pod', 'pod', 'po'],
  Service: ['service', 'service', 'svc'],
  Ingress: ['ingress.networking.k8s.io', 'ingress', 'ing'],
  PersistentVolumeClaim: ['persistentvolumeclaim', 'persistentvolumeclaim', 'pvc'],
  ConfigMap: ['configmap', 'configmap', 'cm'],
  Secret: ['secret', 'secret'],
  Namespace: ['namespace', 'namespace', 'ns'],
  Node: ['node', 'node', 'no'],
  MachineConfigPool: [
    'machineconfigpool.machineconfiguration.openshift.io',
    'machineconfigpool',
    'mcp',
    'pool',
    'pools',
  ],
  MachineConfig: [
    'machineconfig.machineconfiguration.openshift.io',
    'machineconfig',
    'mc',
    'host-config',
    'host-configs',
  ],
} as const;

export const kinds = Object.keys(spellings) as Kind[];

/**
 * Reads `KIND/NAME...`, `KIND NAME...`, `KIND[,KIND]` or bare names, which are jobs' names.
 * A word alone that is also a kind is the kind, so a job called "service" is written job/service.
 */
export function parseResourceNames(words: readonly string[]): ResourceName[] {
  const [first = '', ...names] = words;
  const listed = first.split(',').map(kindOf);
  if (!listed.every((kind) => kind !== undefined)) return words.map(parseWord);
  return listed.flatMap((kind) => (names.length > 0 ? names.map((name) => ({ kind, name })) : [{ kind }]));
}

/** The same, where each must have a name. */
export function parseNamedResources(words: readonly string[]): Required<ResourceName>[] {
  return parseResourceNames(words).map(({ kind, name }) => {
    if (name) return { kind, name };
    throw new RoostError('invalid', `Name the ${nounOf(kind)}, as in ${nounOf(kind)}/NAME.`, {
      hint: `List them: roost get ${pluralOf(kind)}`,
    });
  });
}

/** Takes an API group after a dot, as in `deployments.`, `deployment.apps` and `deployments.v1.apps`. */
export function kindOf(word: string): Kind | undefined {
  const bare = word
    .toLowerCase()
    .replace(/\.(v\d\w*\.?)?(apps|extensions|batch|networking\.k8s\.io|machineconfiguration\.openshift\.io)?$/, '');
  return kinds.find((kind) => pluralOf(kind) === bare || spellings[kind].some((each) => each === bare));
}

export function isJobKind(kind: Kind): boolean {
  return ['Deployment', 'DaemonSet', 'StatefulSet', 'Job', 'CronJob'].includes(kind);
}

export function nounOf(kind: Kind): string {
  return spellings[kind][1];
}

export function pluralOf(kind: Kind): string {
  return nounOf(kind).replace(/s$/, 'se').concat('s');
}

/** As kubectl's messages have it: `deployment.apps/web`. */
export function formatResourceName(kind: string, name: string): string {
  const known = kindOf(kind);
  return `${known ? spellings[known][0] : kind.toLowerCase()}/${name}`;
}

export function unknownKind(word: string): RoostError {
  const plurals = kinds.map(pluralOf);
  return new RoostError('invalid', `Roost has no kind of resource called ${JSON.stringify(word)}.`, {
    hint: didYouMean(word, plurals) ?? `It has ${plurals.join(', ')}.`,
  });
}

/** A launched job has a slash in its name, so a slash marks a kind only after the name of one. */
function parseWord(word: string): ResourceName {
  const [, prefix = '', name] = /^([^/]*)\/(.*)$/s.exec(word) ?? [];
  const kind = kindOf(prefix);
  return kind ? { kind, name } : { kind: 'Job', name: word };
}
