import type { DockerConfig } from '@roost/shared/driver-config';
import type { Lifecycle, RestartPolicy, Task } from '@roost/shared/job';
import { nonEmpty, withoutUndefined } from '../optional.ts';
import { type PodFacts, readEnv } from './env.ts';
import type { Fields } from './fields.ts';
import { mountedBy, type Use } from './mounts.ts';
import type { ContainerPort } from './ports.ts';
import { probeNames, readProbes } from './probes.ts';
import { capsFor, type Resources, reservationFor } from './resources.ts';
import { type Confinement, type Identity, readIdentity, readPowers, userFor } from './security.ts';
import { containerSecurityRules, lifecycleRules } from './unused-fields.ts';

/** What the pod reads of every container first, since its containers refer to each other. */
export interface Container {
  readonly fields: Fields;
  readonly name: string;
  /** Its turn among the init containers. Absent for a main container. */
  readonly initOrder: number | undefined;
  readonly resources: Resources;
  readonly ports: readonly ContainerPort[];
  readonly uses: readonly Use[];
}

export interface Pod extends PodFacts {
  readonly identity: Identity;
  readonly confinement: Confinement;
  readonly volumesInMemory: ReadonlySet<string>;
  /** What Docker sets for each container, and Kubernetes for the whole pod. */
  readonly config: Partial<DockerConfig>;
  readonly restart: RestartPolicy;
  readonly gracePeriodMs: number;
}

/** At least 10 s apart, no more than 60 restarts fit in the interval, so the attempts are never used up. */
export const restartForEver: RestartPolicy = {
  attempts: 100,
  intervalMs: 600_000,
  delayMs: 10_000,
  maxDelayMs: 300_000,
  mode: 'delay',
};

/** What a container has left to exit in when its preStop hook took the whole grace period. */
const lastGraceMs = 2000;

export function readTask(container: Container, pod: Pod): Task {
  const { fields, name, resources, ports } = container;
  const security = fields.child('securityContext', containerSecurityRules);
  const sleepMs = Math.min(readPreStopSleepMs(fields.child('lifecycle', lifecycleRules)), pod.gracePeriodMs);
  const { mounts, variableFiles, files } = mountedBy(container.uses, pod.volumesInMemory, pod.confinement.fsGroup);
  const lifecycle = readLifecycle(container);
  return withoutUndefined({
    name,
    config: withoutUndefined({ ...readConfig(container, security, pod), mounts: nonEmpty(mounts) }),
    variableFiles: nonEmpty(variableFiles),
    files: nonEmpty(files),
    user: userFor(readIdentity(security, pod.identity)),
    env: {},
    envSources: readEnv(fields, name, pod),
    expansion: 'references',
    meta: {},
    constraints: [],
    resources: reservationFor(resources),
    restart: lifecycle?.isSidecar ? restartForEver : pod.restart,
    shutdownDelayMs: sleepMs || undefined,
    killTimeoutMs: sleepMs ? Math.max(lastGraceMs, pod.gracePeriodMs - sleepMs) : pod.gracePeriodMs,
    logs: { isEnabled: true, maxFiles: 5, maxFileSizeMiB: 10 },
    services: [],
    lifecycle,
    probes: readProbes(fields, ports),
  });
}

function readConfig({ fields, resources }: Container, security: Fields, pod: Pod): DockerConfig {
  const image = fields.requiredText('image');
  if (/[^\w.:/@+-]/.test(image)) {
    fields.invalid('image', 'is not the name of an image.', 'Write it like nginx:1.27, and fill in any placeholder.');
  }
  const entrypoint = fields.texts('command');
  const args = fields.texts('args');
  return withoutUndefined({
    driver: 'docker',
    image,
    ...readPullPolicy(fields, image),
    entrypoint: nonEmpty(entrypoint),
    args: nonEmpty(args),
    workDir: fields.text('workingDir'),
    ...pod.config,
    ...readPowers(security, pod.confinement),
    isInteractive: fields.flag('stdin') || undefined,
    hasTty: fields.flag('tty') || undefined,
    isPlain: true,
    // Kubernetes goes by probes alone.
    disableHealthcheck: true,
    ...capsFor(resources),
  });
}

export function defaultPullPolicyOf(image: string): 'Always' | 'IfNotPresent' {
  const isLatest = /:latest$|(^|\/)[^:@/]+$/.test(image);
  return isLatest ? 'Always' : 'IfNotPresent';
}

function readPullPolicy(fields: Fields, image: string): Partial<DockerConfig> {
  const byDefault = defaultPullPolicyOf(image);
  const policy = fields.oneOf('imagePullPolicy', ['Always', 'IfNotPresent', 'Never']) ?? byDefault;
  if (policy === byDefault) return {};
  if (policy === 'Always') return { forcePull: true };
  fields.ignore('imagePullPolicy', 'a node pulls an image that it lacks, and looks for a newer :latest');
  return {};
}

function readLifecycle({ fields, initOrder }: Container): Lifecycle | undefined {
  const isSidecar = fields.oneOf('restartPolicy', ['Always']) !== undefined;
  if (initOrder === undefined) return undefined;
  const forLongRunning = ['lifecycle', ...probeNames.map((name) => `${name}Probe`)];
  for (const key of forLongRunning.filter((each) => !isSidecar && fields.has(each))) {
    fields.invalid(key, 'is not for an init container.', 'Remove it, or make a sidecar with restartPolicy: Always.');
  }
  return { hook: 'prestart', isSidecar, order: initOrder };
}

/** Before Kubernetes had a sleep action, people ran the command, and most files still do. */
function readPreStopSleepMs(lifecycle: Fields): number {
  if (!lifecycle.has('preStop')) return 0;
  const hook = lifecycle.child('preStop');
  const [sleeps, executes, ...others] = ['sleep', 'exec', 'httpGet', 'tcpSocket'].map((key) => hook.has(key));
  if (sleeps && !executes && !others.includes(true)) {
    const sleep = hook.child('sleep');
    return 1000 * (sleep.integer('seconds', 0) ?? sleep.missing('seconds') ?? 0);
  }
  const command = hook.child('exec').texts('command').join(' ').trim();
  const seconds = /^(?:(?:[/\w]*\/)?(?:ba|a)?sh -c )?(?:[/\w]*\/)?sleep (\d+(?:\.\d+)?)s?$/.exec(command)?.[1];
  if (seconds !== undefined && !sleeps && !others.includes(true)) return Math.round(1000 * Number(seconds));
  const instead = 'Let the app do that work when it gets SIGTERM.';
  return lifecycle.unsupported('preStop', 'preStop hooks other than a sleep', instead) ?? 0;
}
