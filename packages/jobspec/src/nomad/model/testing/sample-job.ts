import { jobFromNomad } from '../from-nomad.ts';

/** A small system job in Nomad's JSON, with fields replaced at each level. */
export function sampleJob({ job = {}, group = {}, task = {}, config = {} } = {}) {
  const tasks = [{ Name: 'x', Driver: 'docker', Config: { image: 'busybox:1.36', ...config }, ...task }];
  return { ID: 'demo', Type: 'system', TaskGroups: [{ Name: 'web', Tasks: tasks, ...group }], ...job };
}

export function sampleModel(changes = {}) {
  return jobFromNomad(sampleJob(changes)).job;
}

/** Uses many fields of the model, and a kept field at each level. */
export const busyChanges = {
  job: {
    Name: 'Demo',
    Namespace: 'edge',
    Priority: 70,
    Datacenters: ['home-*'],
    NodePool: 'all',
    Meta: { constructor: 'me' },
    Constraints: [{ LTarget: '${attr.kernel.version}', Operand: 'version', RTarget: '~> 6.1, != 6.2.0-rc1' }],
    Update: { Canary: 30, Stagger: 5e9, AutoRevert: true, NewNodes: 'stable' },
    UI: { Description: 'Hello', Links: null },
  },
  group: {
    Networks: [
      { DynamicPorts: [{ Label: 'http', To: 80 }] },
      { MBits: 10, ReservedPorts: [{ Label: 'dns', Value: 53 }] },
    ],
    EphemeralDisk: { SizeMB: 500 },
    Disconnect: { LostAfter: 60e9 },
    Services: [
      {
        PortLabel: 'http',
        Provider: 'nomad',
        Tags: ['a'],
        OnUpdate: 'ignore',
        Checks: [
          { Type: 'http', Path: 'health', Header: { B: ['1'], A: ['2', '3'] }, Interval: 5e9, Timeout: 1e9 },
          { Type: 'tcp', PortLabel: 'dns', Path: '/', Interval: 5e9, Timeout: 1.5e9 },
        ],
      },
    ],
  },
  task: {
    User: 'nobody',
    Env: JSON.parse('{"__proto__": "1", "A": "2"}'),
    KillSignal: 'sigint',
    KillTimeout: 0,
    Resources: { CPU: 50, MemoryMB: 64, MemoryMaxMB: 128 },
    RestartPolicy: { Mode: 'delay' },
    LogConfig: { Disabled: true, MaxFiles: 2 },
    Services: [{ Name: '${TASK}-${NOMAD_DC}', AddressMode: 'driver', PortLabel: '8080' }],
  },
  config: {
    auth: [{ username: 'me', password: 'hunter2', email: 'me@example.com', server_address: 'example.com' }],
    auth_soft_fail: true,
    force_pull: 'true',
    image_pull_timeout: '1m0.25s',
    command: 'sleep',
    args: [3600, true, ''],
    entrypoint: ['/bin/env'],
    work_dir: '/tmp',
    hostname: 'h',
    ports: ['http'],
    network_mode: 'host',
    volumes: ['data:/data:ro'],
    volume_driver: 'local',
    labels: [{ a: 1 }, { b: 'c' }],
    privileged: true,
    cpu_hard_limit: true,
    cpu_cfs_period: '50000',
    memory_hard_limit: 256,
    healthchecks: [{ disable: true }],
    oom_score_adj: 5,
  },
};
