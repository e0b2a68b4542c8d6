import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

test('the example job is valid as written, and never replaces a file', async () => {
  const host = await localCluster();
  expect(await host.cli('job', 'init')).toMatchObject({ code: 0 });
  expect(await host.cli('validate', 'example.nomad.hcl')).toMatchObject({ code: 0, stderr: '' });
  host.write('mine.hcl', 'mine');
  expect(await host.cli('init', 'mine.hcl')).toMatchObject({ code: 1, stderr: expect.stringContaining('exists') });
  expect(readFileSync(path.join(host.folder, 'mine.hcl'), 'utf8')).toBe('mine');
});

test('-output needs no server, and takes variables from flags, files and the environment', async () => {
  const host = await localCluster();
  const declarations = ['a', 'b', 'c'].map((name) => `variable "${name}" {}\n`).join('');
  const input = `\uFEFF${declarations}${systemJob({ release: '${var.a}${var.b}${var.c}' })}`.replaceAll('\n', '\r\n');
  const args = ['job', 'run', '-output', '-var', 'a=1', '--var-file', host.write('v.hcl', 'a = "x"\nb = "2"'), '-'];
  const { stdout } = await host.spawn(args, { input, env: { NOMAD_VAR_b: 'x', NOMAD_VAR_c: '3' } }).done;
  expect(JSON.parse(stdout).Job.TaskGroups[0].Tasks[0].Env.RELEASE).toBe('123');
  expect(await host.spawn(['job', 'validate', '-json', '-'], { input: stdout }).done).toMatchObject({ code: 0 });
});

test('a mistake in a file is shown in its line, before any server is asked', async () => {
  const host = await localCluster();
  const misspelt = await host.cli('job', 'run', host.write('a.hcl', systemJob({ update: 'canery = 30' })));
  expect(misspelt).toMatchObject({ code: 1, stdout: '' });
  expect(misspelt.stderr).toContain('a.hcl:5:5\n  5 |     canery = 30\n    |     ^^^^^^\n  Did you mean "canary"?');
  const tooMany = await host.cli('job', 'plan', host.write('b.hcl', systemJob({ update: 'canary = 300' })));
  expect(tooMany).toMatchObject({ code: 255, stderr: expect.stringContaining('b.hcl:5:') });
});

test.each([
  ['job stauts', 'Did you mean "status"?'],
  ['promote', 'Did you mean "roost deployment promote"?'],
  ['job run', 'needs <file>'],
  ['job run a b', 'takes only <file>'],
  ['job run missing.hcl', 'no such file'],
  ['job run /dev/zero', 'larger than the limit'],
  ['job status -address ftp://127.0.0.1', 'not the address of a server'],
  ['agent', 'has not joined a cluster yet'],
])('"roost %s" is refused in words', async (line, expected) => {
  const { code, stdout, stderr } = await (await localCluster()).cli(...line.split(' '));
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toContain(expected);
});

test('help lists the commands, and shows an example of each', async () => {
  const host = await localCluster();
  expect((await host.cli()).stdout).toMatch(
    /Start here:\n {2}roost dev .*Run jobs:\n {2}job .*Other:\n.* {2}version /s,
  );
  expect((await host.cli('help', 'all')).stdout).toMatch(/deployment promote +Accept the canaries/);
  expect((await host.cli('deployment', '-help')).stdout).toMatch(/\n {2}promote +Accept the canaries/);
  expect((await host.cli('--version')).stdout).toMatch(/^Roost v\d+\.\d+\.\d+\n$/);
  expect((await host.cli('help', 'job', 'run')).stdout).toMatch(
    /--detach {2,}return[\s\S]*Examples:\n {2}roost job run/,
  );
});

test('a reader that has gone away is no error', async () => {
  const run = (await localCluster()).spawn(['job', 'run', '-output', '-'], { input: systemJob() });
  run.child.stdout.destroy();
  expect(await run.done).toMatchObject({ code: 0, stderr: '' });
});
