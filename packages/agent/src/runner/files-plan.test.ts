import { expect, test } from 'vitest';
import { type AssignmentPatch, assignment, piNode, shellTask, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';
import { planAllocation } from './plan.ts';

const folders = { locate: () => ({ task: '/t', alloc: '/a', local: '/t/local', secrets: '/t/secrets' }) };
const hostVolumes = [
  { name: 'media', path: '/mnt/media', isReadOnly: true },
  { name: 'data[0]', path: '/mnt/zero', isReadOnly: false },
];
function planOf(patch: AssignmentPatch, templateEnv?: Record<string, string>) {
  const node = { ...piNode, hostVolumes, consents: ['raw_exec' as const] };
  const templateEnvs = new Map([['main', templateEnv]]);
  return planAllocation(
    { assignment: assignment(patch), node, searchPath: undefined, templateEnvs },
    folders,
  ).tasks.get('main');
}

test("a volume_mount gets the node's path, and is refused where it cannot be had", () => {
  const volumes = [
    { name: 'a', source: 'media', isReadOnly: false },
    { name: 'b', source: 'data', isReadOnly: false, isPerAllocation: true },
  ];
  const volumeMounts = ['a', 'b'].map((volume) => ({
    volume,
    target: `/\${NOMAD_JOB_ID}/${volume}`,
    isReadOnly: false,
  }));
  const patch = { group: { volumes }, tasks: [task({ volumeMounts })] };
  expect(planOf(patch).launch.hostMounts).toEqual([
    { source: '/mnt/media', target: '/dns/a', isReadOnly: true },
    { source: '/mnt/zero', target: '/dns/b', isReadOnly: false },
  ]);
  expect(planOf({ ...patch, index: 1 }).refusal).toContain('no host_volume "data[1]"');
  const plain = planOf({ ...patch, tasks: [shellTask('ls /dns/a/x', { volumeMounts })] });
  expect(plain.launch.config.args.at(-1)).toBe('ls /mnt/media/x');
  expect(plain.launch.hostMounts).toBeUndefined();
  expect(plain.files.links).toHaveLength(2);
});

test("port_map, a port's own address, memory_max, identity and templates show in the environment", () => {
  const main = task({
    config: { driver: 'docker', image: `web:\${TAG}`, portMap: [{ label: 'http', to: 80 }] },
    user: `\${WHO}`,
    env: { TAG: 'old' },
    resources: { cpuMhz: 1, memoryMiB: 10, memoryMaxMiB: 20 },
    identity: { isInEnv: true },
  });
  const patch = { tasks: [main], ports: [{ label: 'http', hostPort: 2000, address: '10.0.0.2' }] };
  expect(planOf(patch).lack).toContain('waiting for its token');
  expect(planOf({ ...patch, tokens: [{ task: 'main', token: 't' }] }, { TAG: '2', WHO: 'www' }).launch).toMatchObject({
    config: { image: 'web:2' },
    user: 'www',
    env: {
      NOMAD_PORT_http: '80',
      NOMAD_ADDR_http: '10.0.0.2:2000',
      NOMAD_MEMORY_MAX_LIMIT: '20',
      NOMAD_TOKEN: 't',
      NOMAD_UNIX_ADDR: 'unix:///secrets/api.sock',
    },
  });
});

test("a container gets its group's DNS servers, or else the agent's resolver", async () => {
  const node = await fakeNode();
  node.resolver = '172.17.0.1';
  const dns = { servers: [`\${meta.rack}`], searches: [], options: [] };
  const [own, plain] = [assignment({ group: { dns } }), assignment({ index: 1 })];
  await node.desire([own, plain]);
  expect([own, plain].map(({ id }) => node.docker.get(id).launch.dns?.servers)).toEqual([['r2'], ['172.17.0.1']]);
});
