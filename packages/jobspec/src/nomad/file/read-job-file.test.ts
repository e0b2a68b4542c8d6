import { existsSync, readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { errorsOf, failureOf, fixture, noticesOf, read } from './testing/reading.ts';

const printJob = (job: unknown) => JSON.stringify({ Job: job }, undefined, 4);

// Beside each job is what Nomad 1.11.3 prints for it with `job run -output`, minified.
describe.each(['every-block', 'mesh', 'quirks', 'language'])('%s', (name) => {
  const text = fixture(`${name}.nomad.hcl`);
  const printed = JSON.parse(fixture(`${name}.json`));

  test("gives Nomad's JSON, keys in the same order", () => {
    expect(printJob(read(text).job)).toBe(printJob(printed.Job));
  });

  test('reads the same with a BOM, CRLF and no final newline', () => {
    expect(read(`\uFEFF${text.trimEnd().replaceAll('\n', '\r\n')}`).job).toEqual(printed.Job);
  });

  test('reads its own output back, with nothing to remark', () => {
    const { job, notices, source } = read(printJob(printed.Job));
    expect([printJob(job), notices, source.format]).toEqual([printJob(printed.Job), [], 'json']);
  });
});

const realJobs = new URL('../../../../../../shared/jobs/nomad/', import.meta.url);
const realNames = existsSync(realJobs) ? readdirSync(realJobs).filter((name) => name.endsWith('.nomad.hcl')) : [];

test.skipIf(realNames.length === 0).each(realNames)("the real job %s gives Nomad's JSON", (name) => {
  const contents = (file: string) => readFileSync(new URL(file, realJobs), 'utf8');
  const comparable = (json: string) =>
    JSON.parse(json.replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, 'UUID'), (_, value) => value ?? undefined);
  const expected = comparable(contents(name.replace('.nomad.hcl', '.json')));
  expect(comparable(printJob(read(contents(name)).job))).toEqual(expected);
});

const inTask = (body: string) => `job "j" {\ngroup "g" {\ntask "t" {\n${body}\n}\n}\n}`;

test.each([
  ['drivr = "docker"', '4:1 The attribute "drivr" is not expected in this task block. Did you mean "driver"?'],
  ['resource {}', '4:1 The block "resource" is not expected in this task block. Did you mean "resources"?'],
  ['datacenters = []', '"datacenters" belongs in: job, region.'],
  ['config = {}', '4:1 "config" is a block, not an attribute.'],
  ['driver {}', '4:1 "driver" is an attribute, not a block.'],
  ['constructor = 1', '4:1 The attribute "constructor" is not expected'],
  ['dynamic "servce" {\nfor_each = []\ncontent {}\n}', 'Did you mean "service"?'],
  ['driver = ["a"]', '4:10 Wrong value for "driver": expected a string, but this is a tuple.'],
  ['driver = null', '4:10 Wrong value for "driver": expected a string, but this is null.'],
  ['kill_timeout = "1d"', '4:16 Wrong value for "kill_timeout": this is not a duration.'],
  ['resources { cpu = 1.5 }', '4:19 Wrong value for "cpu": it must be a whole number.'],
  ['affinity { weight = 200 }', 'it must be at most 127.'],
  ['env { A = {} }', '4:11 Wrong value for "A": expected a string, but this is an object.'],
  ['env {\nA {}\n}', '5:1 A block is not expected in this env block.'],
  ['env = {}\nenv {}', '5:1 Only one "env" is allowed here. The first is on line 4.'],
  ['logs {}\nlogs {}', '5:1 Only one "logs" is allowed here.'],
  ['logs "x" {}', '4:1 This logs block takes no label.'],
  ['secret {}', '4:1 This secret block needs a name.'],
  ['lifecycle {}', '4:1 This lifecycle block needs "hook".'],
  ['scaling "disk" {}', 'is "cpu" or "mem".'],
  ['scaling "cpu" {}\nscaling "CPU" {}', '5:1 This task already has a scaling block with this label.'],
  ['scaling "cpu" { type = "horizontal" }', '4:17 The type of this scaling block can only be "vertical_cpu".'],
])('a task with %j is refused', (body, message) => {
  expect(errorsOf(inTask(body))).toEqual([expect.stringContaining(message)]);
});

test.each([
  ['', '1:1 This file has no job block.'],
  ['job {}', '1:1 This job block needs a name.'],
  ['job "a" {}\njob "b" {}', '2:1 Only one "job" is allowed here.'],
  ['jobs "a" {}', 'Did you mean "job"?'],
  ['group "a" {}', '"group" belongs in: job.'],
])('the file %j is refused', (text, message) => {
  expect(errorsOf(text)).toEqual([expect.stringContaining(message)]);
});

test('one run shows every mistake, in order, and one inside a dynamic block once', () => {
  const text = inTask('user = []\ndynamic "service" {\nfor_each = [1, 2]\ncontent { nme = 1 }\n}\nleader = 7');
  expect(errorsOf(text).map((error) => error.split(' ')[0])).toEqual(['4:8', '7:11', '9:10']);
  expect(failureOf(text).place).toMatchObject({ file: 'job.hcl', sourceLine: 'user = []' });
});

test('a flood of mistakes is cut short', () => {
  expect(errorsOf(inTask('nonsense {}\n'.repeat(1000)))).toHaveLength(20);
});

test('what Nomad drops in silence is named', () => {
  const text = fixture('quirks.nomad.hcl');
  expect(read(text).notices.map(({ place }) => place?.sourceLine?.trim())).toEqual([
    'regexp  = "wins"',
    'constraint { set_contains_any = "ignored" }',
    'constraint { is_set = "ignored" }',
    'volume "twice" { source = "second" }',
    'reserved_ports "lost" { static = 1 }',
    'secret "mine" {}',
    'overridden { by = "block" }',
    'dynamic "port" {',
  ]);
  expect(noticesOf(fixture('every-block.nomad.hcl'))).toEqual([]);
});

test('new_nodes is printed only when it is set', () => {
  expect(read('job "j" {\nupdate { new_nodes = "stable" }\n}').job.Update).toHaveProperty('NewNodes', 'stable');
  expect(read('job "j" {\nupdate {}\n}').job.Update).not.toHaveProperty('NewNodes');
});

test.each([
  ['every-block', 'TaskGroups.0.Tasks.0.Config.image', 'config { image = "shop:1" }'],
  ['every-block', 'TaskGroups.0.Networks.0.ReservedPorts.0.Value', 'static           = 53'],
  ['every-block', 'TaskGroups.0.Networks.0.ReservedPorts.0.To', 'port "dns" {'],
  ['every-block', 'TaskGroups.0.Tasks.0.Identity.Env', 'identity { env = true }'],
  ['every-block', 'TaskGroups.0.Tasks.0.Constraints.0.RTarget', 'semver    = ">= 1.2.0"'],
  ['every-block', 'TaskGroups.0.Volumes.cache.Type', 'volume "cache" {}'],
  ['every-block', 'Nothing.7.here', 'job "shop" {'],
  ['quirks', 'TaskGroups.0.Count', 'task "alone" {'],
  ['quirks', 'TaskGroups.0.Tasks.0.Config.mount.1.target', 'mount { target = "/b" }'],
  ['quirks', 'TaskGroups.1.Tasks.0.Vault.Role', 'vault { role = "group" }'],
  ['language', 'Meta.total', 'total      = 0.1 + 0.2'],
  ['language', 'TaskGroups.1.Count', 'count = app.value.count'],
])('in %s, %s leads back to its line', (name, path, line) => {
  expect(
    read(fixture(`${name}.nomad.hcl`))
      .placeOf(path.split('.'))
      ?.sourceLine?.trim(),
  ).toBe(line);
});

test('a small file cannot make a huge job by inheritance', () => {
  const text = `job "j" {\nvault { role = "${'r'.repeat(200_000)}" }\n${'task "t" {}\n'.repeat(2000)}}`;
  expect(failureOf(text).code).toBe('too-large');
});

test.each(['language.nomad.hcl', 'mesh.json'])('any cut out of %s gives a job or a placed error', (name) => {
  const text = fixture(name);
  const cuts = fc.property(fc.nat(text.length), fc.nat(30), (start, length) => {
    try {
      read(text.slice(0, start) + text.slice(start + length));
    } catch (error) {
      expect(error).toMatchObject({ name: 'RoostError', place: { file: 'job.hcl' } });
    }
  });
  fc.assert(cuts, { seed: 1, numRuns: 150 });
});
