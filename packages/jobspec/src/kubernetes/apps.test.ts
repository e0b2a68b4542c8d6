import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { jobFromNomad } from '../nomad/model/from-nomad.ts';
import { jobToNomad } from '../nomad/model/to-nomad.ts';
import { deployment, problemsOf, read, workloadOf } from './testing/reading.ts';

const object = (apiVersion, kind, name, rest = {}, metadata = {}) =>
  `---\n${stringify({ apiVersion, kind, metadata: { name, ...metadata }, ...rest }, { aliasDuplicateObjects: false })}`;
const mounting = (volumes, volumeMounts, pod = {}) =>
  deployment({ pod: { volumes, ...pod }, container: { volumeMounts } });
const claimed = mounting(
  [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }],
  [{ name: 'v', mountPath: '/data/', subPath: 'db' }],
);
const claim = (spec = {}) => object('v1', 'PersistentVolumeClaim', 'data', { spec });
const volume = (spec) => object('v1', 'PersistentVolume', 'disk', { spec });
const template = (restartPolicy?) => ({
  metadata: { labels: { a: 'b' } },
  spec: { restartPolicy, containers: [{ name: 'c', image: 'c:1' }] },
});
const job = (spec = {}, policy = 'Never') =>
  object('batch/v1', 'Job', 'once', { spec: { template: template(policy), ...spec } });
const cronJob = (spec) =>
  object('batch/v1', 'CronJob', 'nightly', {
    spec: { jobTemplate: { spec: { template: template('OnFailure') } }, ...spec },
  });
const statefulSet = (replicas) => {
  const pod = template();
  Object.assign(pod.spec.containers[0], { volumeMounts: [{ name: 'data', mountPath: '/data' }] });
  const volumeClaimTemplates = [{ metadata: { name: 'data' } }];
  return object('apps/v1', 'StatefulSet', 'db', {
    spec: { replicas, selector: { matchLabels: { a: 'b' } }, template: pod, volumeClaimTemplates },
  });
};
const ingress = (host, path, annotations = {}, tls = []) => {
  const paths = [{ path, pathType: 'Prefix', backend: { service: { name: 'web', port: { number: 80 } } } }];
  return object(
    'networking.k8s.io/v1',
    'Ingress',
    'a.b',
    { spec: { tls, rules: [{ host, http: { paths } }] } },
    { annotations },
  );
};

/** Every job must also survive the API's form of it, which `inspect`, `plan` and `convert` go through. */
function translated(text) {
  const workload = workloadOf(text);
  expect(jobFromNomad(jobToNomad(workload.job)).job).toEqual(workload.job);
  return workload;
}

describe('volumes', () => {
  test('a claim is a Docker volume that ties its pods to one node', () => {
    const { group, task } = translated(claimed);
    expect(group.anchors).toEqual([{ name: 'claim/data', volumes: ['pvc_default_data'] }]);
    expect(task.config.mounts).toMatchObject([
      { type: 'volume', source: 'pvc_default_data', target: '/data', subPath: 'db', noCopy: true },
    ]);
  });

  test("a claim on a host's folder takes turns, and one on NFS is tied to no node", () => {
    const local = translated(claimed + claim() + volume({ hostPath: { path: '/srv' } }));
    expect(local.task.config.mounts).toMatchObject([{ type: 'bind', source: '/srv/db' }]);
    expect(local.group.update.maxSurge.amount).toBe(0);
    const shared = translated(claimed + claim({ volumeName: 'disk' }) + volume({ nfs: { server: 'nas', path: '/x' } }));
    expect(shared.task.config.mounts[0].driver.options).toEqual({
      type: 'nfs',
      o: 'addr=nas,nfsvers=4',
      device: ':/x',
    });
    expect(shared.group.anchors).toBeUndefined();
  });

  test('each source is its mount, and a mount inside a ConfigMap has a place to go', () => {
    const volumes = [
      { name: 'conf', configMap: { name: 'conf' } },
      {
        name: 'key',
        secret: { secretName: 'key', defaultMode: 0o400, optional: true, items: [{ key: 'a', path: 'b' }] },
      },
      { name: 'tmp', emptyDir: {} },
      { name: 'ram', emptyDir: { medium: 'Memory', sizeLimit: '1Mi' } },
      { name: 'sock', hostPath: { path: '/run/a.sock', type: 'Socket' } },
    ];
    const paths = ['/etc/app', '/key', '/etc/app/tmp', '/ram', '/a.sock'];
    const mounts = volumes.map(({ name }, at) => ({ name, mountPath: paths[at], subPath: at === 1 ? 'b' : undefined }));
    const { task } = translated(mounting(volumes, mounts, { securityContext: { fsGroup: 5 } }));
    expect(task.config.mounts.map(({ type, source, creates }) => [type, source, creates])).toEqual([
      ['bind', 'local/volumes/conf', undefined],
      ['bind', 'secrets/volumes/key/b', undefined],
      ['bind', '../alloc/volumes/tmp', 'folder'],
      ['tmpfs', '', undefined],
      ['bind', '/run/a.sock', undefined],
    ]);
    expect(task.variableFiles).toMatchObject([
      { variable: 'configmaps/conf', mode: 0o644, gid: 5 },
      { variable: 'secrets/key', mode: 0o440, isOptional: true, items: [{ key: 'a', path: 'b' }] },
    ]);
    expect(task.files).toEqual([{ path: 'local/volumes/conf/tmp', mode: 0o755 }]);
  });

  test('bytes that are no text stay in base64', () => {
    const [{ items }] = read(object('v1', 'ConfigMap', 'c', { binaryData: { a: '/wA=', b: 'aGk=' } })).resources;
    expect(items).toEqual({ 'a.base64~': '/wA=', b: 'hi' });
  });
});

test("a pod's confinement and names reach its containers", () => {
  const securityContext = {
    readOnlyRootFilesystem: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'], add: ['NET_ADMIN'] },
  };
  const pod = {
    securityContext: { supplementalGroups: [44], seccompProfile: { type: 'RuntimeDefault' } },
    hostAliases: [{ ip: '192.0.2.9', hostnames: ['nas'] }],
    dnsConfig: { searches: ['lan'], options: [{ name: 'ndots', value: '2' }] },
  };
  const { task, group } = translated(deployment({ pod, container: { securityContext } }));
  expect(task.config).toMatchObject({
    hasReadOnlyRoot: true,
    securityOptions: ['no-new-privileges'],
    capDrop: ['all'],
    capAdd: ['net_admin'],
    groupAdd: ['44'],
    extraHosts: ['nas:192.0.2.9'],
  });
  expect(group.dns).toEqual({
    servers: [],
    searches: ['default.svc.cluster.local', 'svc.cluster.local', 'cluster.local', 'lan'],
    options: ['ndots:2'],
  });
});

describe('other workloads', () => {
  test('a Job retries in place or as a new pod, and keeps to its parallelism', () => {
    const retries = (policy) => {
      const { task, group } = translated(job({ backoffLimit: 2 }, policy));
      return [task.restart.attempts, group.reschedule.attempts];
    };
    expect([retries('OnFailure'), retries('Never')]).toEqual([
      [2, 0],
      [0, 2],
    ]);
    const { groups } = translated(job({ completions: 3, parallelism: 2 })).job;
    expect(groups.map(({ startsAfter }) => startsAfter?.[0].group)).toEqual([undefined, undefined, 'once-0']);
  });

  test('a CronJob is a periodic job', () => {
    const spec = { schedule: '0 3 * * *', timeZone: 'Europe/Oslo', suspend: true, concurrencyPolicy: 'Forbid' };
    expect(translated(cronJob(spec)).job.periodic).toEqual({
      isEnabled: false,
      crons: ['0 3 * * *'],
      timeZone: 'Europe/Oslo',
      prohibitsOverlap: true,
    });
  });

  test("a StatefulSet's pod has the name and the claim of the first", () => {
    expect(translated(statefulSet(1)).group).toMatchObject({
      hostname: 'db-0',
      anchors: [{ name: 'claim/data-db-0' }],
    });
  });
});

test("an Ingress's text stays text in its rule", () => {
  const routeOf = (...args) => read(ingress(...args)).resources[0].ingress.routes[0];
  const annotations = { 'traefik.ingress.kubernetes.io/router.tls.domains.0.main': 'a.org' };
  expect(routeOf('*.a.org', '/', annotations, [{ hosts: ['*.a.org'] }]).router).toEqual({
    rule: 'HostRegexp(`^[^.]+\\.a\\.org$`) && PathPrefix(`/`)',
    tls: 'true',
    'tls.domains[0].main': 'a.org',
  });
  expect(routeOf('', '/`)||Host("x').router.rule).toBe('(Path("/`)||Host(\\"x") || PathPrefix("/`)||Host(\\"x/"))');
});

test('all that means nothing here is one notice', () => {
  const text =
    object('v1', 'ServiceAccount', 'web') +
    claim({ storageClassName: 'fast' }) +
    object('v1', 'Namespace', 'lab', {}, { annotations: { a: 'b' } });
  expect(read(text).notices.map(({ message }) => message)).toEqual([
    'Skipped, since Roost has no use for them: ServiceAccount "web" (app.yaml:3); storageClassName (app.yaml:12); annotations (app.yaml:19).',
  ]);
});

test.each([
  [mounting([], [{ name: 'v', mountPath: '/v' }]), 'names no volume'],
  [mounting([{ name: 'v' }], [{ name: 'v', mountPath: '/v', subPath: '../x' }]), 'must stay inside the volume'],
  [mounting([{ name: 'v', configMap: { name: 'c', defaultMode: 644 } }], []), 'leading zero'],
  [volume({ hostPath: { path: '/srv' } }), 'no claim in these files takes it'],
  [job({}, 'Always'), 'must be one of OnFailure, Never'],
  [cronJob({ schedule: '0 0 3 * * *' }), 'five fields'],
  [statefulSet(3), 'Write replicas: 1'],
  [ingress('a`) || Host(`b', '/'), 'is not a host name'],
  [ingress('a', '/', { 'nginx.ingress.kubernetes.io/auth-type': 'basic' }), 'the site would be open'],
])('case %# is refused with what to do', (text, expected) => {
  expect(problemsOf(text)).toEqual([expect.stringContaining(expected)]);
});
