import { readFileSync } from 'node:fs';
import { RoostError } from '@roost/shared/errors';
import { groupSchema } from '@roost/shared/group';
import fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../hcl/testing/evaluation.ts';
import { readJobFile } from '../file/read-job-file.ts';
import { jobFromNomad } from './from-nomad.ts';
import { busyChanges, sampleJob, sampleModel } from './testing/sample-job.ts';

function problemsOf(json, options) {
  const error = failureOf(() => jobFromNomad(json, options));
  return [error, ...error.others].map(({ message, hint }) => (hint ? `${message} ${hint}` : message));
}

const fixture = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'));
const withCheck = (check) => ({
  group: { Services: [{ PortLabel: '80', Checks: [{ Type: 'tcp', Interval: 5e9, Timeout: 1e9, ...check }] }] },
});
const withPorts = (...ports) => ({ group: { Networks: [{ ReservedPorts: ports }] } });
const withTemplate = (template) => ({ task: { Templates: [{ DestPath: 'a', EmbeddedTmpl: 'x', ...template }] } });
const withConstraint = (Operand, RTarget) => ({ job: { Constraints: [{ LTarget: '${meta.a}', Operand, RTarget }] } });

test("a bare job gets Nomad's defaults", () => {
  const { job, notices } = jobFromNomad({ Job: sampleJob() });
  expect(notices).toEqual([]);
  expect(job).toMatchObject({ namespace: 'default', name: 'demo', priority: 50, datacenters: ['*'], keptFields: [] });
  expect(job.groups[0]).toMatchObject({
    count: 1,
    update: { maxParallel: 1, canary: 0, minHealthyTimeMs: 10_000, healthyDeadlineMs: 300_000, newNodes: 'wait' },
  });
  expect(job.groups[0].tasks[0]).toMatchObject({
    resources: { cpuMhz: 100, memoryMiB: 300 },
    restart: { attempts: 2, intervalMs: 1_800_000, delayMs: 15_000, mode: 'fail' },
    killTimeoutMs: 5000,
    logs: { isEnabled: true, maxFiles: 10, maxFileSizeMiB: 10 },
  });
});

test('inner update and restart blocks are merged over outer ones, zeros included', () => {
  const [group] = sampleModel({
    job: { Update: { Canary: 30, AutoRevert: true, MaxParallel: 3 } },
    group: { Update: { Canary: 0, MaxParallel: null }, RestartPolicy: { Attempts: 5, Delay: 1e9 } },
    task: { RestartPolicy: { Attempts: 0 } },
  }).groups;
  expect(group.update).toMatchObject({ canary: 0, autoRevert: true, maxParallel: 3 });
  expect(group.tasks[0].restart).toMatchObject({ attempts: 0, delayMs: 1000 });
});

test("keys are read in any case, and the job's own namespace wins", () => {
  const json = { job: { id: 'demo', TYPE: 'system', taskgroups: sampleJob().TaskGroups } };
  expect(jobFromNomad(json).job).toStrictEqual(sampleModel());
  expect(jobFromNomad(json, { namespace: 'a' }).job.namespace).toBe('a');
  expect(jobFromNomad(sampleJob({ job: { Namespace: 'b' } }), { namespace: 'a' }).job.namespace).toBe('b');
});

test("a driver's config is weakly typed, and any name is an ordinary key", () => {
  const [task] = sampleModel(busyChanges).groups[0].tasks;
  expect(task.config).toMatchObject({ args: ['3600', 'true', ''], forcePull: true, labels: { a: '1', b: 'c' } });
  expect(Object.keys(task.env)).toEqual(['__proto__', 'A']);
  expect(sampleModel({ config: { labels: { a: 'b' }, privileged: 'false', args: [] } })).toStrictEqual(
    sampleModel({ config: { labels: [{ a: 'b' }] } }),
  );
});

test.each(['system', 'service', 'batch'])("a %s job read back from Nomad's server is the job that was sent", (type) => {
  const { sent, stored } = fixture(`./fixtures/${type}.json`);
  expect(jobFromNomad(stored).job).toStrictEqual(jobFromNomad(sent).job);
});

test.each([
  [{ job: { ID: 'a b' } }, 'job: id cannot hold a space.'],
  [{ job: { ID: 'a\u001b[2J' } }, 'id cannot hold control characters.'],
  [{ job: { Type: 'sytem' } }, 'type cannot be "sytem". Did you mean "system"?'],
  [{ job: { Priority: 101 } }, 'priority must be at most 100, but is 101.'],
  [{ job: { Namespace: 'a/b' } }, 'namespace must be up to 128 letters'],
  [{ job: { TaskGroups: [] } }, 'group is missing.'],
  [{ job: { Meta: { a: 1 } } }, 'meta must be a map of strings.'],
  [{ job: { type: 'batch' } }, '"Type" and "type" are the same field.'],
  [{ job: { Update: { Canary: 101 } } }, 'update: canary is a percentage'],
  [{ job: { Update: { AutoPromote: true } } }, 'auto_promote has no canaries to promote.'],
  [{ job: { Update: { MinHealthyTime: 300e9 } } }, 'min_healthy_time (5m) must be shorter than healthy_deadline (5m).'],
  [{ job: { Update: { HealthyDeadline: 900e9 } } }, 'healthy_deadline (15m) cannot be longer than progress_deadline'],
  [{ job: { Type: 'batch', Update: { Canary: 1 } } }, 'update is not allowed in a batch job'],
  [{ group: { Count: 2 } }, 'group "web": count cannot be 2 in a system job'],
  [{ group: { Cuont: 0 } }, 'there is no field named "Cuont". Did you mean "Count"?'],
  [{ group: { RestartPolicy: { Attempts: 200 } } }, 'restart: interval (30m) has no room for 200 attempts 15s apart.'],
  [{ task: { Name: '../x' } }, 'name cannot hold a slash'],
  [{ task: { Name: '..' } }, 'name cannot be "..".'],
  [{ task: { KillSignal: 'TERM' } }, 'kill_signal "TERM" is not a signal. Did you mean "SIGTERM"?'],
  [{ task: { kill_timeout: 1 } }, 'Did you mean "KillTimeout"?'],
  [{ task: { KillTimeout: '5s' } }, 'kill_timeout must be a duration, in JSON a number of nanoseconds.'],
  [{ task: { Resources: { MemoryMB: 5 } } }, 'task "x", resources: memory must be at least 10, but is 5.'],
  [{ task: { Env: { 'A=hunter2': '' } } }, 'env cannot have a variable named "A=…".'],
  [{ task: { Driver: 'dokcer' } }, 'Did you mean "docker"?'],
  [{ config: { imgae: 'a' } }, 'group "web", task "x", config: there is no field named "imgae". Did you mean "image"?'],
  [{ config: { auth: [{ passwd: 'a' }] } }, 'config, auth: there is no field named "passwd".'],
  [{ config: { ports: ['http'] } }, 'ports names "http", but the group has no such port.'],
  [{ config: { volumes: ['/data'] } }, 'volumes cannot hold "/data".'],
  [{ config: { args: ['a\0'] } }, 'args cannot hold a null character.'],
  [
    withPorts({ Label: 'a', Value: 53 }, { Label: 'b', Value: 53 }),
    'port "b": static 53 is already taken by port "a".',
  ],
  [withPorts({ Label: 'a' }, { Label: 'a' }), 'label is also that of an earlier port.'],
  [withCheck({ Interval: 0 }), 'service "demo-web", check: interval is missing.'],
  [withCheck({ Type: 'http', Path: '/', Header: { A: ['1\r\nB: 2'] } }), 'header "A" cannot hold a line break.'],
  [withTemplate({ DestPath: '../../x' }), 'destination "../../x" leads out of the allocation'],
  [withTemplate({ DestPath: '${NOMAD_ALLOC_DIR}/../../x' }), 'leads out of the allocation'],
  [withTemplate({ EmbeddedTmpl: '', SourcePath: 'local/../../..' }), 'source "local/../../.." leads out'],
  [withTemplate({ EmbeddedTmpl: '' }), 'template "a": data is missing.'],
  [withTemplate({ Perms: '0o644' }), 'perms must be in octal'],
  [withTemplate({ ChangeMode: 'signal' }), 'change_signal is missing.'],
  [withTemplate({ ChangeMode: 'script' }), 'change_script: command is missing.'],
  [withTemplate({ Wait: { Min: 2e9, Max: 1e9 } }), 'wait: max must be at least min.'],
  [{ task: { Artifacts: [{ GetterSource: 'http://a/b', RelativeDest: '/../..' }] } }, 'leads out of the allocation'],
  [{ task: { VolumeMounts: [{ Volume: 'a', Destination: '/a' }] } }, 'the group has no such volume'],
  [{ task: { Resources: { MemoryMB: 64, MemoryMaxMB: 32 } } }, 'memory_max must be at least memory (64).'],
  [{ config: { ulimit: { nofile: 'many' } } }, 'ulimit cannot hold "many".'],
  [withConstraint('regex', 'a'), 'Did you mean "regexp"?'],
  [withConstraint('regexp', '(?=a)'), "value is not a regular expression in Go's syntax"],
  [withConstraint('version', '> one'), 'value must be a range of versions'],
  [withConstraint('distinct_property', '0'), 'value must be a count of 1 or more'],
])('refuses %j', (changes, message) => {
  expect(problemsOf(sampleJob(changes))).toEqual([expect.stringContaining(message)]);
});

test('every problem comes at once, each on its line', () => {
  const text = `job "demo" {
    group "web" {
      task "x" {
        driver = "docker"
        config {
          imagee = "busybox"
        }
        csi_plugin {}
        kill_signal = "SIGNOPE"
      }
    }
  }`;
  const { job, placeOf } = readJobFile({ file: 'demo.hcl', text });
  const error = failureOf(() => jobFromNomad(job, { placeOf }));
  expect([error, ...error.others].map(({ place }) => place.line)).toEqual([5, 6, 9, 8]);
});

describe('nothing is dropped in silence', () => {
  const process = { Driver: 'raw_exec', Config: { command: 'true' } };

  test.each([
    [
      { group: { Networks: [{ Mode: 'bridge', ReservedPorts: [{ Label: 'a', Value: 81, To: 80 }] }] }, task: process },
      'mode "bridge" for the raw_exec task "x"',
    ],
    [{ group: { Networks: [{ Mode: 'none' }] }, task: process }, 'mode "none" for the raw_exec task "x"'],
    [{ group: { Services: [{ Connect: { Native: false, SidecarService: { Port: '' } } }] } }, 'connect'],
    [{ group: { Volumes: { a: { Type: 'csi', Source: 'a', AccessMode: 'single-node-writer' } } } }, 'CSI volumes'],
    [{ task: { Vault: {}, Env: { VAULT_ADDR: 'https://v' } } }, 'vault'],
    [{ task: { Templates: [{ DestPath: 'a', EmbeddedTmpl: '{{ secret "a" }}' }] } }, 'the function "secret"'],
    [{ task: { Identities: [{ Name: 'aws', File: true }] } }, 'identity'],
    [{ task: { Artifacts: [{ GetterSource: 's3://bucket/a' }] } }, 'Mercurial, or signing in to S3'],
    [{ task: { Driver: 'java' } }, 'the driver "java"'],
    [{ task: { Driver: 'exec2' } }, 'the driver "exec2"'],
    [{ task: { Driver: 'podman' }, config: { volumes: ['/a:/b:O'] } }, "podman's overlay volumes"],
    [{ task: { Resources: { Devices: [{ Name: 'usb' }] } } }, 'device'],
  ])('refuses %j as unsupported', (changes, name) => {
    expect(failureOf(() => jobFromNomad(sampleJob(changes)))).toMatchObject({
      code: 'unsupported',
      message: expect.stringContaining(`Roost does not support ${name}`),
      hint: expect.any(String),
      others: [],
    });
  });

  test('a harmless field is kept, with a notice', () => {
    const { job, notices } = jobFromNomad(sampleJob({ job: { Update: { Stagger: 5e9 } } }));
    expect(job.keptFields).toEqual([{ path: ['Update', 'Stagger'], value: 5e9 }]);
    expect(notices).toEqual([{ message: expect.stringContaining('update: stagger is stored but has no effect') }]);
  });

  test('a token is named, but neither stored nor shown', () => {
    const result = jobFromNomad(sampleJob({ job: { VaultToken: 'hunter2' } }));
    expect(result.notices[0].message).toContain('vault_token is not stored');
    expect(JSON.stringify(result)).not.toContain('hunter2');
  });

  test.each(['every-block', 'mesh'])('each field that Nomad prints for %s is known', (name) => {
    const problems = problemsOf(fixture(`../file/fixtures/${name}.json`));
    expect(problems.filter((problem) => /no field named "[A-Z]/.test(problem))).toEqual([]);
  });
});

test('input past a limit is refused', () => {
  const deep = JSON.parse(`${'['.repeat(5000)}${']'.repeat(5000)}`);
  for (const job of [{ UI: deep }, { TaskGroups: Array(257).fill({}) }]) {
    expect(failureOf(() => jobFromNomad(sampleJob({ job }))).code).toBe('too-large');
  }
  expect(problemsOf(sampleJob({ job: { Constraints: Array(4000).fill({}) } }))).toHaveLength(100);
});

test('any value in any place gives a clear error, or a job that agents accept', () => {
  const pathsIn = (value) =>
    typeof value === 'object' && value
      ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])])
      : [];
  const json = JSON.stringify(sampleJob(busyChanges));
  const property = fc.property(
    fc.constantFrom(...pathsIn(JSON.parse(json))),
    fc.jsonValue({ maxDepth: 2 }),
    (path, value) => {
      const job = JSON.parse(json);
      path.slice(0, -1).reduce((parent, key) => parent[key], job)[path.at(-1)] = value;
      try {
        return jobFromNomad(job).job.groups.every((group) => v.is(groupSchema, group));
      } catch (error) {
        return error instanceof RoostError;
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('two groups of a system job that want one static port get a notice', () => {
  const noticesOf = (Type, ...ports) => {
    const TaskGroups = ports.map((Value, at) => ({
      ...sampleJob(withPorts({ Label: 'dns', Value })).TaskGroups[0],
      Name: `g${at}`,
    }));
    return jobFromNomad(sampleJob({ job: { Type, TaskGroups } })).notices.map(({ message }) => message);
  };
  expect(noticesOf('system', 53, 54, 53)).toEqual([expect.stringMatching(/"g2".*port 53 is also in group "g0"/)]);
  expect(noticesOf('service', 53, 53)).toEqual([]);
});
