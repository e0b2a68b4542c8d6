import { expect, test } from 'vitest';
import { failureOf } from '../../hcl/testing/evaluation.ts';
import { readJobFile } from '../file/read-job-file.ts';
import { jobFromNomad } from './from-nomad.ts';

function read({ type = 'service', job = '', group = '', task = '', config = '' }) {
  const text = `job "demo" {
    type = "${type}"
    ${job}
    group "web" {
      ${group}
      task "x" {
        driver = "docker"
        config {
          image = "busybox"
          ${config}
        }
        ${task}
      }
    }
  }`;
  // A bar stands for a line break, to keep each case on a line.
  const file = readJobFile({ file: 'demo.hcl', text: text.replaceAll('|', '\n') });
  const result = jobFromNomad(file.job, { placeOf: file.placeOf });
  const [first] = result.job.groups;
  return { ...result, group: first, task: first.tasks[0], notices: result.notices.map(({ message }) => message) };
}

test("a group's reschedule and migrate are merged over the job's, and those over the type's defaults", () => {
  const { group, notices } = read({
    job: 'reschedule {|delay = "10s"|max_delay = "2m"|}|migrate {|max_parallel = 3|min_healthy_time = "1s"|}',
    group: 'reschedule { delay = "20s" }|migrate { max_parallel = 2 }',
  });
  expect(group.reschedule).toMatchObject({
    isUnlimited: true,
    delayMs: 20_000,
    maxDelayMs: 120_000,
    delayFunction: 'exponential',
  });
  expect(group.migrate).toEqual({
    maxParallel: 2,
    healthCheck: 'checks',
    minHealthyTimeMs: 1000,
    healthyDeadlineMs: 300_000,
  });
  expect(notices).toEqual([]);
});

test('a batch job is tried once more and has no deployments, and a system job does not move', () => {
  const batch = read({ type: 'batch' }).group;
  expect(batch).toMatchObject({ reschedule: { attempts: 1, delayMs: 5000 }, update: { maxParallel: 0 } });
  expect([batch.migrate, read({ type: 'system' }).group.reschedule]).toEqual([undefined, undefined]);
});

test.each([
  [
    { job: 'spread {|attribute = node.datacenter|target "a" { percent = 60 }|}' },
    { job: { spreads: [{ attribute: '${node.datacenter}', weight: 50, targets: [{ value: 'a', percent: 60 }] }] } },
  ],
  [
    { task: 'affinity {|attribute = "a"|regexp = "b"|weight = -5|}' },
    { task: { affinities: [{ operator: 'regexp', weight: -5 }] } },
  ],
  [
    { type: 'batch', job: 'periodic { cron = "@daily" }|parameterized {}' },
    {
      job: {
        periodic: { isEnabled: true, crons: ['@daily'], timeZone: 'UTC' },
        parameterized: { payload: 'optional' },
      },
    },
  ],
  [
    { group: 'disconnect { lost_after = "1h" }' },
    { group: { disconnect: { lostAfterMs: 3_600_000, replaces: true, reconcile: 'best_score' } } },
  ],
  [
    { group: 'ephemeral_disk { migrate = true }' },
    { group: { hasStickyDisk: true }, notices: [expect.stringContaining('stays on its node')] },
  ],
  [
    { group: 'max_client_disconnect = "1h"' },
    { notices: [expect.stringContaining('write lost_after in a disconnect block')] },
  ],
  [
    { type: 'sysbatch', group: 'spread { attribute = "a" }' },
    { notices: [expect.stringContaining('no effect in a sysbatch job')] },
  ],
  [
    { group: 'service {|task = "x"|check {|type = "script"|command = "true"|interval = "5s"|timeout = "1s"|}|}' },
    { group: { services: [{ checks: [{ type: 'script', task: 'x' }] }] }, job: { keptFields: [] } },
  ],
  [
    { config: 'mount {|type = "tmpfs"|target = "/a"|}|mounts = [{ source = "v", target = "/b", readonly = true }]' },
    { task: { config: { mounts: [{ type: 'tmpfs' }, { type: 'volume', source: 'v', isReadOnly: true }] } } },
  ],
  [
    { job: 'update { max_surge = "25%" }', group: 'update { max_unavailable = 1 }' },
    { group: { update: { maxSurge: { amount: 25, unit: 'percent' }, maxUnavailable: { amount: 1, unit: 'count' } } } },
  ],
  [
    { job: 'update {|strategy = "recreate"|shared_volumes = true|}', group: 'update { strategy = "rolling" }' },
    { group: { update: { recreates: false, sharesVolumes: true } } },
  ],
  [
    {
      job: 'revision_history_limit = 0',
      group: 'labels = { "a/b" = "c" }|rollout_key = "1"|restart { max_delay = "5m" }',
    },
    {
      job: { revisionHistoryLimit: 0 },
      group: { labels: { 'a/b': 'c' }, rolloutKey: '1' },
      task: { restart: { maxDelayMs: 300_000 } },
    },
  ],
  [
    { task: 'env_source "items" { path = "a" }|env_source "frontends" {}|expansion = "references"' },
    {
      task: { envSources: [{ kind: 'items', path: 'a', prefix: '' }, { kind: 'frontends' }], expansion: 'references' },
    },
  ],
  [
    {
      task: 'liveness_probe {|type = "http"|port = 80|path = "/"|interval = "5s"|timeout = "1s"|accept_redirects = true|initial_delay = "2s"|}',
    },
    {
      task: {
        probes: {
          liveness: { initialDelayMs: 2000, failureThreshold: 3, check: { port: '80', acceptsRedirects: true } },
        },
      },
    },
  ],
])('reads %j', (parts, expected) => {
  expect(read(parts)).toMatchObject(expected);
});

test.each([
  [{ type: 'system', task: 'affinity {|attribute = "a"|value = "b"|}' }, 'affinity is not allowed in a system job'],
  [{ type: 'system', job: 'reschedule { attempts = 1 }' }, 'reschedule is not allowed in a system job'],
  [{ type: 'batch', group: 'migrate { max_parallel = 1 }' }, 'migrate is not allowed in a batch job'],
  [{ job: 'affinity {|attribute = "a"|value = "b"|weight = 0|}' }, 'weight cannot be 0'],
  [{ job: 'spread {|attribute = "a"|target "a" { percent = 60 }|target "b" { percent = 60 }|}' }, 'add up to 120'],
  [{ group: 'reschedule { attempts = 3 }' }, 'attempts (3) contradicts unlimited = true'],
  [{ group: 'reschedule {|attempts = 3|interval = "100s"|unlimited = false|}' }, 'interval must be at least 2m'],
  [{ group: 'disconnect {|lost_after = "1h"|stop_on_client_after = "1m"|}' }, 'cannot go with lost_after'],
  [{ job: 'periodic { cron = "@daily" }' }, 'periodic is not allowed in a service job'],
  [{ type: 'batch', job: 'periodic { crons = ["* * *"] }' }, 'crons cannot hold "* * *": it has 3 fields'],
  [{ type: 'batch', job: 'periodic {|cron = "@daily"|time_zone = "Mars"|}' }, 'time_zone "Mars" is not known'],
  [{ task: 'dispatch_payload { file = "../a" }' }, 'file cannot hold ".."'],
  [{ task: 'lifecycle { hook = "prestrat" }' }, 'hook cannot be "prestrat"'],
  [
    { group: 'task "y" {|driver = "docker"|leader = true|config { image = "a" }|}', task: 'leader = true' },
    'leader is also set',
  ],
  [{ job: 'update { strategy = "recreat" }' }, 'strategy cannot be "recreat"'],
  [{ job: 'update { canary = 1 }', group: 'update { strategy = "recreate" }' }, 'cannot go with canary'],
  [{ job: 'update {|max_surge = "0%"|max_unavailable = 0|}' }, 'max_unavailable cannot be 0 while max_surge is 0'],
  [{ job: 'update { max_surge = 1.5 }' }, 'max_surge must be a whole number, or a percentage'],
  [{ type: 'system', job: 'update { max_surge = 1 }' }, 'max_surge applies only to service jobs'],
  [{ task: 'env_source "value" {|name = "A"|path = "b"|}' }, 'no field named "Path"'],
])('refuses %j', (parts, message) => {
  expect(failureOf(() => read(parts))).toMatchObject({
    message: expect.stringContaining(message),
    place: { file: 'demo.hcl' },
    others: [],
  });
});
