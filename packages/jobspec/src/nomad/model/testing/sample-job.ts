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
      {
        MBits: 10,
        DNS: { Servers: ['10.0.0.1'] },
        Hostname: 'h',
        ReservedPorts: [{ Label: 'dns', Value: 53, HostNetwork: 'lan' }],
      },
    ],
    Volumes: { data: { Type: 'host', Source: 'tank', ReadOnly: true, AccessMode: 'single-node-writer' } },
    EphemeralDisk: { SizeMB: 500 },
    Disconnect: { LostAfter: 60e9 },
    Services: [
      {
        PortLabel: 'http',
        Provider: 'nomad',
        Tags: ['a'],
        CanaryTags: ['b'],
        Meta: { a: '1' },
        CanaryMeta: { a: '2' },
        Address: 'example.com',
        CheckRestart: { Limit: 3, Grace: 90e9 },
        OnUpdate: 'ignore',
        Checks: [
          { Type: 'http', Path: 'health', Header: { B: ['1'], A: ['2', '3'] }, Interval: 5e9, Timeout: 1e9 },
          { Type: 'tcp', PortLabel: 'dns', Path: '/', Interval: 5e9, Timeout: 1.5e9 },
          {
            Type: 'grpc',
            GRPCService: 'a',
            GRPCUseTLS: true,
            Interval: 5e9,
            Timeout: 1e9,
            CheckRestart: { Limit: 5 },
            SuccessBeforePassing: 2,
            FailuresBeforeCritical: 4,
          },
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
    Templates: [
      {
        DestPath: 'secrets/env',
        EmbeddedTmpl: 'A=[[ key "a" ]]',
        Envvars: true,
        LeftDelim: '[[',
        RightDelim: ']]',
        Perms: '600',
        Uid: 0,
        Gid: 5,
        Once: true,
      },
      {
        DestPath: 'local/a',
        SourcePath: 'local/a.tpl',
        ChangeMode: 'signal',
        ChangeSignal: 'sighup',
        Splay: 0,
        Wait: { Min: 2e9 },
      },
      {
        DestPath: '../alloc/b',
        EmbeddedTmpl: 'b',
        ChangeMode: 'script',
        ChangeScript: { Command: 'reload', Args: ['-a'], FailOnError: true },
        ErrMissingKey: true,
      },
    ],
    Artifacts: [
      {
        GetterSource: 'https://example.com/a.tpl?v=1',
        GetterMode: 'file',
        GetterOptions: { checksum: 'md5:00' },
        GetterHeaders: { A: 'b' },
        Chown: true,
      },
    ],
    VolumeMounts: [{ Volume: 'data', Destination: '/tank', PropagationMode: 'host-to-task', SELinuxLabel: 'z' }],
    Identity: { Env: true, File: true, TTL: 3600e9 },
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
    container_exists_attempts: 3,
    port_map: [{ dns: '5353' }],
    devices: [{ host_path: '/dev/dri' }],
    cap_add: ['net_admin'],
    sysctl: { 'net.core.somaxconn': 1024 },
    ulimit: [{ nofile: '1024:4096' }],
    extra_hosts: ['nas:10.0.0.2'],
    logging: [{ type: 'journald', config: [{ tag: 'a' }] }],
    init: true,
    pid_mode: 'host',
    shm_size: 2 ** 32,
    mount: [
      {
        target: '/nfs',
        source: 'media',
        volume_options: [{ no_copy: true, labels: { a: 'b' }, driver_config: { options: [{ type: 'nfs' }] } }],
      },
      { type: 'bind', source: 'local', target: '/a', bind_options: { propagation: 'rslave' } },
    ],
    mounts: [{ type: 'tmpfs', target: '/run', tmpfs_options: { size: 1000, mode: 0o700 } }],
  },
};
