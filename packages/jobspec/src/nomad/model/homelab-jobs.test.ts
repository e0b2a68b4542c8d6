import { expect, test } from 'vitest';
import { failureOf } from '../../hcl/testing/evaluation.ts';
import { readJobFile } from '../file/read-job-file.ts';
import { diffJobs } from './diff.ts';
import { jobFromNomad } from './from-nomad.ts';
import { busyChanges, sampleJob, sampleModel } from './testing/sample-job.ts';
import { jobToNomad } from './to-nomad.ts';

/** Whatever is translated must also survive `job inspect`. */
function read(json, placeOf) {
  const { job, notices } = jobFromNomad(json, { placeOf });
  expect(jobFromNomad(JSON.parse(JSON.stringify(jobToNomad(job)))).job).toStrictEqual(job);
  const [group] = job.groups;
  return { group, task: group.tasks[0], notices: notices.map(({ message }) => message) };
}

function readHcl(text) {
  const { job, placeOf } = readJobFile({ file: 'demo.hcl', text });
  return read(job, placeOf);
}

const readGroup = (body) => readHcl(`job "demo" {\ngroup "web" {\n${body}\n}\n}`);

test('templates, artifacts, mounts and identity reach the model', () => {
  const { group, task } = read(sampleJob(busyChanges));
  expect(task.templates).toMatchObject([
    { isEnv: true, mode: 0o600, uid: 0, gid: 5, leftDelimiter: '[[', reaction: { mode: 'restart' }, splayMs: 5000 },
    { sourcePath: 'local/a.tpl', reaction: { signal: 'SIGHUP' }, splayMs: 0, wait: { minMs: 2000, maxMs: 8000 } },
    { mode: 0o644, reaction: { command: 'reload', args: ['-a'], timeoutMs: 5000, failsOnError: true } },
  ]);
  expect(task.artifacts).toMatchObject([{ destination: 'local/a.tpl', options: { checksum: 'md5:00' } }]);
  expect(task.identity).toEqual({ isInEnv: true, file: 'secrets/nomad_token' });
  expect(group.volumes).toEqual([{ name: 'data', source: 'tank', isReadOnly: true }]);
  expect(task.config).toMatchObject({
    portMap: [{ label: 'dns', to: 5353 }],
    devices: [{ hostPath: '/dev/dri', containerPath: '/dev/dri', permissions: 'rwm' }],
    sysctls: { 'net.core.somaxconn': '1024' },
    logging: { driver: 'journald', options: { tag: 'a' } },
    mounts: [
      { type: 'volume', noCopy: true, driver: { name: 'local', options: { type: 'nfs' } } },
      { propagation: 'rslave' },
      { sizeBytes: 1000, mode: 0o700 },
    ],
  });
});

test("a check's check_restart is merged over its service's", () => {
  const { checks } = sampleModel(busyChanges).groups[0].services[0];
  expect(checks.map(({ restart }) => `${restart.limit} ${restart.graceMs}`)).toEqual(['3 90000', '3 90000', '5 90000']);
});

const templated = (lines) => `job "demo" {
  group "web" {
    task "x" {
      driver = "docker"
      config { image = "a" }
      template {
        destination = "local/env"
        data = <<-EOF
          A=1
          ${lines}
        EOF
      }
    }
  }
}`;

test.each(['{{ if }}{{ end }}', '{{ nomadVr "a" }}', '{{ secret "a" }}'])("%s names the job file's line", (action) => {
  for (const text of [templated(action), templated(action).replaceAll('\n', '\r\n')]) {
    expect(failureOf(() => readHcl(text))).toMatchObject({
      place: { line: 10, column: 11 },
      message: expect.stringContaining('(line 2 of data)'),
    });
  }
});

test('a file saved with CRLF renders the same template', () => {
  expect(readHcl(templated('B=2').replaceAll('\n', '\r\n')).task.templates[0].text).toBe('A=1\nB=2\n');
});

test("tasks' own ports become the group's, and a label that two share is told apart", () => {
  const task = (name) => `task "${name}" {
    driver = "docker"
    config {
      image = "a"
      args = ["\${NOMAD_PORT_http}", "http"]
      port_map { http = 80 }
    }
    resources {
      network {
        mbits = 10
        port "http" {}
        port "${name}" {}
      }
    }
    service { port = "http" }
  }`;
  const { group } = readGroup(`${task('a')}\n${task('b')}`);
  expect(group.ports.map(({ label }) => label)).toEqual(['http', 'a', 'b_http', 'b']);
  expect(group.tasks).toMatchObject([
    { config: { ports: ['a'], portMap: [{ label: 'http', to: 80 }] }, services: [{ port: 'http' }] },
    {
      config: { ports: ['b'], portMap: [{ label: 'b_http', to: 80 }], args: ['${NOMAD_PORT_b_http}', 'http'] },
      services: [{ port: 'b_http' }],
      env: { NOMAD_PORT_http: '${NOMAD_PORT_b_http}' },
    },
  ]);
});

test('a static port of a task stays in order with the dynamic ones of its group', () => {
  const Resources = { Networks: [{ Mode: 'host', ReservedPorts: [{ Label: 'b', Value: 53 }] }] };
  const { group } = read(sampleJob({ group: { Networks: [{ DynamicPorts: [{ Label: 'a' }] }] }, task: { Resources } }));
  expect(group.ports).toEqual([{ label: 'a' }, { label: 'b', static: 53 }]);
});

test("a podman task runs on docker, in Docker's terms", () => {
  const config = {
    image: 'docker://redis:7',
    entrypoint: '/start',
    working_dir: '/w',
    devices: ['/dev/a:/dev/b:r'],
    tmpfs: ['/run'],
    shm_size: '64m',
    selinux_opts: ['disable'],
    logging: { driver: 'nomad' },
    memory_swap: '1g',
  };
  const { task, notices } = read(sampleJob({ task: { Driver: 'podman' }, config }));
  expect(task.config).toEqual({
    driver: 'docker',
    image: 'redis:7',
    entrypoint: ['/start'],
    workDir: '/w',
    devices: [{ hostPath: '/dev/a', containerPath: '/dev/b', permissions: 'r' }],
    mounts: [{ type: 'tmpfs', source: '', target: '/run', isReadOnly: false }],
    shmSizeBytes: 64 * 2 ** 20,
    securityOptions: ['label=disable'],
  });
  expect(notices).toEqual([expect.stringContaining('runs on the docker'), expect.stringContaining('memory_swap')]);
});

test("an exec task finds its folders without exec's chroot", () => {
  const Config = { command: '/local/run', args: ['-c=/secrets/a', '/usr/local/bin', '/localhost'] };
  const { task, notices } = read(sampleJob({ task: { Driver: 'exec', Config } }));
  expect(task.config).toEqual({
    driver: 'raw_exec',
    command: '${NOMAD_TASK_DIR}/run',
    args: ['-c=${NOMAD_SECRETS_DIR}/a', '/usr/local/bin', '/localhost'],
  });
  expect(notices).toEqual([expect.stringContaining('runs on raw_exec')]);
});

test.each([
  [{ task: { Vault: { Env: true } }, config: { image: 'vaultwarden/server' } }, 'gets no VAULT_TOKEN', {}],
  [{ task: { Resources: { CPU: 0, Cores: 2 } } }, 'cpu = 2000', { tasks: [{ resources: { cpuMhz: 2000 } }] }],
  [{ group: { Networks: [{ Mode: 'cni/lan' }] } }, 'runs as "bridge"', { networkMode: 'bridge' }],
  [
    { group: { Networks: [{ Mode: 'bridge' }] }, task: { Driver: 'raw_exec', Config: { command: 'a' } } },
    "uses the host's network",
    {},
  ],
  [
    { task: { Constraints: [{ LTarget: '${attr.vault.version}', Operand: 'is_set' }] } },
    'is not checked',
    { tasks: [{ constraints: [] }] },
  ],
  [{ config: { port_map: { http: 80 } } }, 'there is no such port', { ports: [] }],
  [
    { task: { Resources: { Devices: [{ Name: 'nvidia/gpu', Count: 1 }] } } },
    'None is reserved',
    {
      tasks: [
        { config: { runtime: 'nvidia' }, env: { NVIDIA_VISIBLE_DEVICES: 'all' }, constraints: [{ value: 'nvidia' }] },
      ],
    },
  ],
  [
    {
      group: { Volumes: { a: { Source: 'a' } } },
      task: { Driver: 'raw_exec', Config: { command: 'a' }, VolumeMounts: [{ Volume: 'a', Destination: '/a' }] },
    },
    'read_only is not enforced',
    { tasks: [{ volumeMounts: [{ target: '/a' }] }] },
  ],
  [
    { group: { Services: [{ Name: 'a', AddressMode: 'alloc_ipv6' }] } },
    'only IPv4',
    { services: [{ addressMode: 'alloc' }] },
  ],
])('%j runs with a notice', (changes, notice, expected) => {
  const { group, notices } = read(sampleJob(changes));
  expect(notices).toEqual([expect.stringContaining(notice)]);
  expect(group).toMatchObject(expected);
});

test('a plan matches templates by destination, and shows no password in one', () => {
  const withTemplates = (...pairs) =>
    sampleModel({ task: { Templates: pairs.map(([DestPath, EmbeddedTmpl]) => ({ DestPath, EmbeddedTmpl })) } });
  const before = withTemplates(['a', 'same'], ['b', 'port: 1\npassword: hunter2\ntoken: {{ key "t" }}']);
  const after = withTemplates(['b', 'port: 2\n"db_password" = "hunter3"'], ['a', 'same']);
  expect(diffJobs(before, after).TaskGroups[0].Tasks[0].Objects).toMatchObject([
    {
      Name: 'Template',
      Fields: [
        { Old: 'port: 1\npassword: <redacted>\ntoken: {{ key "t" }}', New: 'port: 2\n"db_password" = <redacted>' },
      ],
    },
  ]);
});

test('what only podman understands does not reach Docker', () => {
  const config = {
    network_mode: 'task:vpn',
    volumes: ['/a:/b:ro,U'],
    tmpfs: ['/run:size=1m'],
    devices: ['nvidia.com/gpu=all'],
  };
  const { task, notices } = read(sampleJob({ task: { Driver: 'podman' }, config }));
  expect(task.config).toMatchObject({
    networkMode: 'container:vpn-${NOMAD_ALLOC_ID}',
    volumes: ['/a:/b:ro'],
    mounts: [{ target: '/run' }],
    runtime: 'nvidia',
  });
  expect(task.config.devices).toBeUndefined();
  expect(notices).toHaveLength(4);
});

test('a plain process in a bridge takes the port that it listens on', () => {
  const Networks = [{ Mode: 'bridge', DynamicPorts: [{ Label: 'a' }, { Label: 'b', To: 80 }] }];
  const { group, notices } = read(
    sampleJob({ group: { Networks }, task: { Driver: 'exec', Config: { command: 'a' } } }),
  );
  expect(group.ports).toEqual([{ label: 'b', static: 80, to: 80 }, { label: 'a' }]);
  expect(notices).toContainEqual(expect.stringContaining('becomes static = 80'));
});
