import { describe, expect, test } from 'vitest';
import { deployment, read, workloadOf } from './testing/reading.ts';

const groupOf = (parts?: Parameters<typeof deployment>[0]) => workloadOf(deployment(parts)).group;
const taskOf = (container: object, pod?: object) => workloadOf(deployment({ container, pod })).task;
const runtime = (name: string) => `\${${name}}`;

describe('rollouts', () => {
  test.each([
    ['apps/v1', { amount: 25, unit: 'percent' }, 10],
    ['apps/v1beta1', { amount: 25, unit: 'percent' }, 2],
    ['extensions/v1beta1', { amount: 1, unit: 'count' }, 2 ** 31 - 1],
  ])('%s has its own defaults', (apiVersion, share, history) => {
    const { job, group } = workloadOf(deployment({ top: { apiVersion } }));
    expect(group.update).toMatchObject({ maxSurge: share, maxUnavailable: share, minHealthyTimeMs: 0 });
    expect(job.revisionHistoryLimit).toBe(history);
  });

  test('the strategy and the deadlines act', () => {
    const spec = { strategy: { type: 'Recreate' }, minReadySeconds: 5, progressDeadlineSeconds: 90 };
    expect(groupOf({ spec }).update).toMatchObject({
      recreates: true,
      minHealthyTimeMs: 5000,
      healthyDeadlineMs: 90_000,
      progressDeadlineMs: 90_000,
    });
  });

  test('only a file without replicas leaves the count alone', () => {
    expect(workloadOf(deployment()).preservesCounts).toBe(true);
    expect(workloadOf(deployment({ spec: { replicas: 0 } }))).not.toHaveProperty('preservesCounts');
  });

  test('a DaemonSet is a system job', () => {
    const spec = { updateStrategy: { rollingUpdate: { maxUnavailable: '50%' } } };
    const { job, group } = workloadOf(deployment({ top: { kind: 'DaemonSet' }, spec }));
    expect([job.type, group.update.maxUnavailable]).toEqual(['system', { amount: 50, unit: 'percent' }]);
  });

  test('any change to the template changes the rollout key, and nothing outside it does', () => {
    const changes = [
      {},
      { metadata: { annotations: { checksum: '1' } } },
      { metadata: { labels: { app: 'web', tier: '' } } },
      { container: { name: 'api' } },
      { container: { resources: { requests: { cpu: '20m' } } } },
      { container: { resources: { limits: { cpu: 1 } } } },
      { container: { resources: { limits: { cpu: 1 }, requests: { cpu: 1 } } } },
      { container: { securityContext: { privileged: false } } },
      { pod: { dnsPolicy: 'Default' } },
      { container: { imagePullPolicy: 'Never' } },
      { container: { ports: [{ containerPort: 53 }] } },
      { container: { ports: [{ containerPort: 53, protocol: 'UDP' }] } },
      { pod: { tolerations: [{ key: 'a' }] } },
      { pod: { tolerations: [{ key: 'b' }] } },
      { pod: { nodeSelector: { disk: 'ssd' } } },
    ];
    expect(new Set(changes.map((parts) => groupOf(parts).rolloutKey)).size).toBe(changes.length);
    expect(groupOf({ spec: { replicas: 9, minReadySeconds: 3 } }).rolloutKey).toBe(groupOf().rolloutKey);
    const keyOf = (annotations: object) => groupOf({ metadata: { annotations } }).rolloutKey;
    expect(keyOf({ a: '1', b: '2' })).toBe(keyOf({ b: '2', a: '1' }));
  });
});

describe('containers', () => {
  test('command, user and pull policy', () => {
    const container = { command: ['sh'], args: ['-c', ''], workingDir: '/app', imagePullPolicy: 'Always' };
    const securityContext = { runAsUser: 7, privileged: true };
    expect(
      taskOf({ ...container, securityContext }, { securityContext: { runAsUser: 1, runAsGroup: 2 } }),
    ).toMatchObject({
      config: { entrypoint: ['sh'], args: ['-c', ''], workDir: '/app', forcePull: true, privileged: true },
      user: '7:2',
      expansion: 'references',
    });
  });

  test.each([
    [{}, { cpuMhz: 20, memoryMiB: 16 }, { hasNoMemoryLimit: true }],
    [{ requests: { cpu: 1.1, memory: '129e6' } }, { cpuMhz: 1100, memoryMiB: 124 }, { hasNoMemoryLimit: true }],
    [{ limits: { cpu: '250m', memory: '1.5Gi' } }, { cpuMhz: 250, memoryMiB: 1536 }, { cpuLimitMillicores: 250 }],
    [{ requests: { memory: '64M' }, limits: { memory: 2 ** 28 } }, { memoryMiB: 62 }, { memoryHardLimitMiB: 256 }],
  ])('requests schedule and limits cap: %j', (given, resources, config) => {
    expect(taskOf({ resources: given })).toMatchObject({ resources, config });
  });

  test('one hostPort for TCP and UDP is claimed once', () => {
    const dns = { containerPort: 53, hostPort: 53 };
    const ports = [{ ...dns, name: 'dns' }, { ...dns, name: 'udp', protocol: 'UDP' }, { containerPort: 80 }];
    expect(groupOf({ container: { ports } }).ports).toEqual([
      { label: 'dns', static: 53, to: 53 },
      { label: 'udp', to: 53 },
      { label: 'port_80', to: 80 },
    ]);
  });

  test("with hostNetwork, a container's ports are the host's", () => {
    const group = groupOf({ pod: { hostNetwork: true }, container: { ports: [{ name: 'http', containerPort: 80 }] } });
    expect(group).toMatchObject({ ports: [{ static: 80 }], tasks: [{ config: { networkMode: 'host' } }] });
    expect([group.networkMode, groupOf().networkMode]).toEqual([undefined, 'bridge']);
  });

  test('env comes after envFrom, which comes after Services', () => {
    const from = (name: string, valueFrom: object) => ({ name, valueFrom });
    const env = [
      { name: 'URL', value: '$(DB_HOST)' },
      from('KEY', { secretKeyRef: { name: 'db', key: 'key', optional: true } }),
      from('NODE', { fieldRef: { fieldPath: 'spec.nodeName' } }),
      from('APP', { fieldRef: { fieldPath: "metadata.labels['app']" } }),
      from('HEAP', { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } }),
    ];
    const envFrom = [{ prefix: 'DB_', configMapRef: { name: 'db' } }];
    expect(taskOf({ env, envFrom, resources: { limits: { memory: '1Gi' } } })?.envSources).toEqual([
      { kind: 'frontends' },
      { kind: 'items', prefix: 'DB_', path: 'configmaps/db', isOptional: false },
      { kind: 'value', name: 'URL', value: '$(DB_HOST)' },
      { kind: 'item', name: 'KEY', path: 'secrets/db', key: 'key', isOptional: true },
      { kind: 'runtime', name: 'NODE', value: runtime('node.unique.name') },
      { kind: 'value', name: 'APP', value: 'web' },
      { kind: 'value', name: 'HEAP', value: '1024' },
    ]);
    expect(taskOf({}, { enableServiceLinks: false })?.envSources).toEqual([]);
  });

  test('init containers and sidecars keep their order', () => {
    const initContainers = [
      { name: 'proxy', image: 'a', restartPolicy: 'Always' },
      { name: 'migrate', image: 'b' },
    ];
    expect(groupOf({ pod: { initContainers } }).tasks.map(({ lifecycle }) => lifecycle)).toEqual([
      { hook: 'prestart', isSidecar: true, order: 0 },
      { hook: 'prestart', isSidecar: false, order: 1 },
      undefined,
    ]);
  });

  test("probes have Kubernetes' defaults, and find ports by name", () => {
    const task = taskOf({
      ports: [{ name: 'http', containerPort: 8080 }],
      readinessProbe: { httpGet: { port: 'http', path: 'ready' } },
      livenessProbe: { exec: { command: ['cat', '/ok'] }, initialDelaySeconds: 4 },
      startupProbe: { tcpSocket: { port: 9 }, failureThreshold: 30, periodSeconds: 2 },
    });
    expect(task?.probes).toMatchObject({
      readiness: { check: { port: '8080', path: '/ready', intervalMs: 10_000, timeoutMs: 1000 }, failureThreshold: 3 },
      liveness: { check: { type: 'script', command: 'cat', args: ['/ok'] }, initialDelayMs: 4000 },
      startup: { check: { type: 'tcp', port: '9', intervalMs: 2000 }, failureThreshold: 30 },
    });
  });

  test('a gRPC probe asks about the service that it names, or else the whole server', () => {
    const container = { readinessProbe: { grpc: { port: 2379, service: 'kv' } }, livenessProbe: { grpc: { port: 9 } } };
    expect(groupOf({ container }).tasks[0].probes).toMatchObject({
      readiness: { check: { type: 'grpc', port: '2379', service: 'kv', usesTls: false } },
      liveness: { check: { type: 'grpc', port: '9', service: '' } },
    });
  });

  test.each([{ sleep: { seconds: 5 } }, { exec: { command: ['/bin/sh', '-c', 'sleep 5'] } }])(
    'a preStop sleep comes out of the grace period: %j',
    (preStop) => {
      const group = groupOf({ container: { lifecycle: { preStop } } });
      expect(group.tasks).toMatchObject([{ shutdownDelayMs: 5000, killTimeoutMs: 25_000 }]);
      expect([group.shutdownDelayMs, groupOf().shutdownDelayMs]).toEqual([undefined, 1000]);
    },
  );
});

describe('placement', () => {
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const own = { labelSelector: { matchLabels: { app: 'web' } } };

  test('selectors and affinities are constraints', () => {
    const term = (zone: string) => ({
      matchExpressions: [{ key: 'topology.kubernetes.io/zone', operator: 'In', values: [zone] }],
    });
    const affinity = {
      nodeAffinity: {
        [required]: { nodeSelectorTerms: [term('a'), term('b')] },
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 30, preference: term('a') }],
      },
      podAntiAffinity: { [required]: [{ ...own, topologyKey: 'kubernetes.io/hostname' }] },
    };
    const nodeSelector = { disk: 'ssd', 'kubernetes.io/arch': 'arm64' };
    const group = groupOf({ pod: { nodeSelector, nodeName: 'pi-1', affinity } });
    expect(group.constraints.map((each) => Object.values(each).join(' ').trim())).toEqual([
      `${runtime('meta.disk')} = ssd`,
      `${runtime('attr.cpu.arch')} = arm64`,
      `${runtime('node.unique.name')} = pi-1`,
      `${runtime('node.datacenter')} set_contains_any a,b`,
      'distinct_hosts true',
    ]);
    expect(group.affinities).toEqual([
      { attribute: runtime('node.datacenter'), operator: '=', value: 'a', weight: 30 },
    ]);
  });

  test('a topology spread is a spread, and says that it is not strict', () => {
    const spread = { ...own, topologyKey: 'rack', maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' };
    const text = deployment({ pod: { topologySpreadConstraints: [spread] } });
    expect(workloadOf(text).group.spreads).toEqual([{ attribute: runtime('meta.rack'), weight: 100, targets: [] }]);
    expect(read(text).notices).toMatchObject([{ message: expect.stringContaining('is not strict') }]);
  });
});
