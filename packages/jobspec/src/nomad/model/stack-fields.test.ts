import { expect, test } from 'vitest';
import { readJobFile } from '../file/read-job-file.ts';
import { diffJobs } from './diff.ts';
import { jobFromNomad } from './from-nomad.ts';

const task = (body = '', config = '') =>
  `task "t" {\ndriver = "docker"\nconfig {\nimage = "a"\n${config}\n}\n${body}\n}`;
const group = (name, body = '') => `group "${name}" {\n${body}\n${task()}\n}`;
const mount = (body) => task('', `mount {\ntarget = "/a"\n${body}\n}`);
const ports = (a, b) =>
  group('a', `network {\nport "a" {\nstatic = 53\n${a}\n}\nport "b" {\nstatic = 53 # here\n${b}\n}\n}`);

function modelOf(body) {
  const file = readJobFile({ file: 'job.hcl', text: `job "j" {\n${body}\n}` });
  return jobFromNomad(file.job, { placeOf: file.placeOf }).job;
}

test.each(
  [
    [`${group('a', 'starts_after "dbb" {} # here')}\n${group('db')}`, '"dbb" is not in this job'],
    [group('a', 'starts_after "a" {} # here'), '"a" after "a"'],
    [
      [
        group('a', 'starts_after "b" {}'),
        group('b', 'starts_after "c" {}'),
        group('c', 'starts_after "b" {} # here'),
      ].join('\n'),
      '"c" after "b" after "c"',
    ],
    [`${group('a', 'starts_after "b" {\ncondition = "completed" # here\n}')}\n${group('b')}`, 'is never met'],
    [group('a', 'anchor "x" {}\nanchor "x" {} # here'), 'earlier anchor'],
    [task('file "local/../../x" { data = "" } # here'), "does not lie inside the task's folder"],
    [task('file "/etc/x" { data = "" } # here'), "does not lie inside the task's folder"],
    [task('file "a" { data = "" }\nfile "./a" { data = "" } # here'), 'an earlier file'],
    [task('file "a/b" { data = "" } # here\nfile "a" { data = "" }'), 'lies inside "a", which is a file'],
    [task('file "a" {} # here'), 'data is missing'],
    [task('file "a" { data_base64 = "a!" } # here'), 'must be base64'],
    [
      task(`file "a" { data = "a" }\nfile "b" { # here\ndata = "${'x'.repeat(2 ** 21)}"\n}`),
      'limit of 2 MiB in all. The largest is "b"',
    ],
    [
      task('variable_files "v" {\ndestination = "secrets/v"\nitem "k" { path = "../k" } # here\n}'),
      'inside destination',
    ],
    [mount('type = "folder"\nsource = "../x" # here'), "a lasting folder's name"],
    [mount('source = "v"\nsub_path = "a/../.." # here'), 'inside source'],
    [mount('source = "v"\ncreate = "file" # here'), 'only for a bind or folder mount'],
    [task('', 'network_mode = "host" # here\nnetwork { name = "n" }'), 'cannot go with a network block'],
    [task('', 'network {\nname = "n"\nsubnet { cidr = "10.0.0.0/33" } # here\n}'), 'a range of addresses'],
    [task('', 'healthchecks { test = ["curl", "x"] } # here'), 'CMD-SHELL'],
    [ports('protocol = "udp"', ''), '53 is already taken by port "a"'],
    [ports('address = "0.0.0.0"', 'address = "127.0.0.1"'), '53 is already taken by port "a"'],
  ].map(([body, message]) => [message, body]),
)('a mistake is shown at its line: %s', (message, body) => {
  const line = body.split('\n').findIndex((each) => each.endsWith('# here')) + 2;
  const problem = { message: expect.stringContaining(message), place: expect.objectContaining({ line }), others: [] };
  expect(() => modelOf(body)).toThrow(expect.objectContaining(problem));
});

test.each([
  ['protocol = "udp"', 'protocol = "tcp"'],
  ['address = "127.0.0.1"', 'address = "10.0.0.1"'],
  ['address = "0.0.0.0"', 'address = "::"'],
])('one static port can have %s and %s', (a, b) => {
  expect(modelOf(ports(a, b)).groups[0].ports.map((port) => port.static)).toEqual([53, 53]);
});

test('a plan names the file that changed, and never shows what is in it', () => {
  const [before, after] = ['hunter2', 'hunter3'].map((data) =>
    modelOf(task(`file "local/same" { data = "x" }\nfile "local/a" { data = "${data}" }`)),
  );
  expect(diffJobs(before, after).TaskGroups[0].Tasks[0].Objects).toMatchObject([
    {
      Name: 'File',
      Fields: [
        { Type: 'Edited', Name: 'Data', Old: '<7 bytes>', New: '<7 bytes>' },
        { Type: 'None', Name: 'Path', New: 'local/a' },
      ],
    },
  ]);
  expect(JSON.stringify(diffJobs(undefined, after, { isContextual: true }))).not.toMatch(/hunter|aHVudGVy/);
});
