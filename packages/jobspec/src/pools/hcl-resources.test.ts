import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { defaultPool, roleLabel } from '@roost/shared/pool';
import { expect, onTestFinished, test } from 'vitest';
import { readManifests } from '../kubernetes/read-manifests.ts';
import { errorOf, problemsOf, read } from '../kubernetes/testing/reading.ts';
import { sealHcl } from './hcl-file.ts';

const file = 'hosts.hcl';
const pool = (body: string) => `node_pool "canary" {\n${body}\n}\n`;
const config = (body: string) => `host_config "time" {\n${body}\n}\n`;
const window = (body: string) => pool(`window {\n${body}\n}`);
const fileAt = (place: string, body = 'content = "x"') => config(`file "${place}" {\n${body}\n}`);

const whole = `
locals { nights = ["Fri-Mon", "wednesday"] }
node_pool "canary" {
  meta { rack = 7 }
  node_selector {
    labels = { canary = "" }
    expression {
      key      = "disk"
      operator = "Exists"
    }
  }
  configs_from    = ["default"]
  parent          = "edge"
  max_unavailable = "25%"
  paused          = true
  after           = ["worker"]
  soak            = "24h"
  allow_downtime  = true
  step_timeout    = "5m"
  window {
    days      = local.nights
    start     = "22:30"
    duration  = "4h"
    time_zone = "Europe/Berlin"
  }
}
host_config "time" {
  reboot = "if-needed"
  dynamic "file" {
    for_each = ["a"]
    labels   = ["/etc/\${file.value}.conf"]
    content {
      content = <<-EOT
        server $\${POOL}
      EOT
      mode    = "0600"
      user    = 0
      group   = "adm"
    }
  }
  unit "chrony.service" {
    restart = true
    drop_in "10-nice.conf" { content = "[Service]" }
  }
  update { command = "apt-get update" }
  verify {
    command = "true"
    timeout = "10s"
  }
}`;

test.each([
  ['plainly', whole],
  ['by Notepad', `\uFEFF${whole.replaceAll('\n', '\r\n')}`],
])('every setting reaches the model from a file saved %s', (_, text) => {
  const { resources, notices } = read(text, 'lab', file);
  expect(notices).toEqual([]);
  expect(resources.map(({ namespace }) => namespace)).toEqual(['', '']);
  expect(resources[0].pool).toEqual({
    name: 'canary',
    description: '',
    meta: { rack: '7' },
    nodeSelector: { labels: { canary: '' }, expressions: [{ key: 'disk', operator: 'Exists', values: [] }] },
    configSelector: { labels: {}, expressions: [{ key: roleLabel, operator: 'In', values: ['worker', 'canary'] }] },
    parent: 'edge',
    maxUnavailable: { amount: 25, unit: 'percent' },
    isPaused: true,
    after: ['default'],
    soakMs: 86_400_000,
    allowsDowntime: true,
    stepTimeoutMs: 300_000,
    windows: [{ cron: '30 22 * * Sun,Mon,Wed,Fri,Sat', durationMs: 14_400_000, timeZone: 'Europe/Berlin' }],
  });
  expect(resources[1].config).toEqual({
    name: 'time',
    labels: { [roleLabel]: 'worker' },
    reboot: 'if-needed',
    files: [{ path: '/etc/a.conf', contentBase64: btoa(`server \${POOL}\n`), mode: 0o600, user: '0', group: 'adm' }],
    units: [{ name: 'chrony.service', restarts: true, dropIns: [{ name: '10-nice.conf', content: '[Service]' }] }],
    update: { script: 'apt-get update', timeoutMs: 1_800_000 },
    verify: { script: 'true', timeoutMs: 10_000 },
  });
});

test.each([
  [file, pool('description = "Few"\nmeta = { a = "b" }\nscheduler_config { scheduler_algorithm = "spread" }')],
  ['<stdin>', `# A pool\n${pool('description = "Few"\nmeta { a = "b" }\nscheduler_config {}')}`],
  ['p.json', '{\n"Name": "canary",\n"Description": "Few",\n"Meta": {"a": "b"},\n"SchedulerConfiguration": {}}'],
])("Nomad's pool is read from %s, and its scheduler settings are named", (name, text) => {
  const { resources, notices } = read(text, undefined, name);
  expect(resources[0].pool).toEqual({ ...defaultPool('canary'), description: 'Few', meta: { a: 'b' } });
  expect(notices).toMatchObject([{ message: expect.stringContaining('has no effect') }]);
  expect(notices[0].place.sourceLine).toMatch(/^"?scheduler/i);
});

test('what a file took from the disk and the environment travels with it, and nothing else is read', () => {
  const baseDir = mkdtempSync(path.join(os.tmpdir(), 'roost-hcl-'));
  onTestFinished(() => rmSync(baseDir, { recursive: true }));
  const motd = path.join(baseDir, 'motd');
  writeFileSync(motd, 'Hello');
  const text = `variable "who" {}\n${fileAt('/etc/motd', `content = "\${file("${motd}")} \${var.who}"`)}`;
  const sealed = sealHcl({ file, text }, { env: { NOMAD_VAR_who: 'Ada', HOME: '/root' } }, { baseDir });
  writeFileSync(motd, 'Changed');
  expect(sealed.variableFlags).toEqual({ who: 'Ada' });
  expect(atob(readManifests([sealed]).resources[0].config.files[0].contentBase64)).toBe('Hello Ada');
  expect(() => readManifests([{ ...sealed, reads: {} }])).toThrow("cannot read the server's files");
});

test('a misspelling is shown with its column and its line', () => {
  expect(errorOf(pool('  max_unavailble = 2'), file)).toMatchObject({
    place: { file, line: 2, column: 3, sourceLine: '  max_unavailble = 2' },
    hint: 'Did you mean "max_unavailable"?',
  });
});

test.each([
  [fileAt('/etc/../../shadow'), /^2: .*escapes the root.*without "\.\."/],
  [fileAt('etc/motd'), /^2: .*is relative.*Start it with/],
  [fileAt('/etc/'), /^2: .*is a folder/],
  [fileAt('/etc//motd'), /^2: .*Write "\/etc\/motd"/],
  [fileAt('/a', ''), /^2: .*content is missing/],
  [fileAt('/a', 'content = ""\nmode = 0644'), /^4: .*mode = "0644"/],
  [fileAt('/a', 'content_base64 = "a b!"'), /^3: .*not base64/],
  [fileAt('/a', `content = "${'x'.repeat(600_000)}"`), /^2: .*limit of 512 KiB/],
  [config('file "/a" { content = "" }\nfile "/a/b" { content = "" }'), /^3: .*cannot both be files/],
  [config('unit "chrony" {}'), /^2: .*"chrony.service"/],
  [config('unit "--now.service" {}'), /^2: .*not the name of a systemd unit/],
  [config('unit "a.service" {\ndrop_in "../b.conf" { content = "x" }\n}'), /^3: .*not the name of a drop-in/],
  [config('update { command = "a" }\nupdate { command = "b" }'), /^3: Only one "update"/],
  [config('reboot = "if_needed"'), /^2: .*Did you mean "if-needed"/],
  [config('pools = ["a"]'), /^2: .*configs_from/],
  [window('cron = "0 2 30 2 *"\nduration = "1h"'), /^3: .*never opens.*Name a date/],
  [window('cron = "0 2 1 1 * 2001"\nduration = "1h"'), /^3: .*never opens/],
  [window('days = []\nstart = "02:00"\nduration = "1h"'), /^3: .*never opens/],
  [window('start = "02:00"\nduration = "0s"'), /^4: .*never opens/],
  [window('start = "2am"\nduration = "1h"'), /^3: .*not a time of day/],
  [window('start = "02:00"\nduration = "1d"'), /^4: .*"48h" for two days/],
  [window('start = "02:00"\nduration = "1h"\ntime_zone = "Berlin"'), /^5: .*Did you mean "Europe\/Berlin"/],
  [pool('max_unavailable = 0'), /^2: .*set paused/],
  [pool('node_selector {}'), /^2: .*would match everything/],
  [pool('after = ["canary"]'), /^2: .*never start/],
  [pool('') + pool(''), /^4: .*hosts.hcl:1 has the same name/],
  ['node_pool "worker" {}', /^1: .*Write "default"/],
  ['job "web" {}', /^1: .*roost job run/],
])('bad input %# is named with its line and a fix', (text, expected) => {
  expect(problemsOf(text, file)).toEqual([expect.stringMatching(expected)]);
});
