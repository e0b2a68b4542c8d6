import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';

async function output(cluster: LocalCluster, line: string, input?: string) {
  const run = await cluster.spawn(line.split(' '), { input }).done;
  expect(run.code, run.output).toBe(0);
  return run.stdout;
}

test('a named token outlasts a restart, and a restore does not bring a revoked one back', async () => {
  const cluster = await localCluster([]);
  const old = (await output(cluster, 'token create -role admin old')).trim();
  await output(cluster, 'var grant web shared/*');
  await output(cluster, 'operator snapshot save backup.snap');
  await output(cluster, 'token revoke old');
  await output(cluster, 'var revoke web shared/*');
  const wall = (await output(cluster, 'token create -role read-only -namespace default -ttl 90d wall')).trim();
  await output(cluster, 'operator snapshot restore backup.snap');
  await cluster.kill('server');
  await cluster.startServer();

  expect((await cluster.cli('job', 'status', '-token', old)).stderr).toContain('it was revoked');
  expect(await cluster.api.get('/grants')).toEqual([]);
  expect(await output(cluster, `token self -token ${wall}`)).toMatch(/Role += read-only\nNamespaces += default/);
  expect((await cluster.cli('var', 'get', '-token', wall, 'x')).stderr).toContain('may not read variables');
});

test('a snapshot restored onto another cluster brings its grants, but none of its tokens', async () => {
  const [first, second] = await Promise.all([localCluster([]), localCluster([])]);
  await first.api.put('/acl/token', { Name: 'old', Role: 'admin' });
  await first.api.put('/grants/variables', { JobID: 'web', Path: 'shared/*' });
  await output(first, 'operator snapshot save backup.snap');
  const restored = await second.cli('operator', 'snapshot', 'restore', path.join(first.folder, 'backup.snap'));
  expect(restored.output).toContain('named tokens were left out');
  expect(await second.cli('token', 'list')).toMatchObject({ stdout: 'No named tokens.\n' });
  expect(await output(second, 'var grants')).toMatch(/default +web +read shared\/\* +default/);
});

const awkward = { 'a.b': 'x "y" \\ ${z} $${z} %{if}\n\té\u0007', empty: '' };

test('what var get prints, var put reads back, and a bad specification is not quoted', async () => {
  const cluster = await localCluster([]);
  await cluster.api.put('/var/a', { Items: awkward });
  for (const format of ['hcl', 'json']) {
    const spec = await output(cluster, `var get -out ${format} a`);
    cluster.write('spec', `\uFEFF${spec.replaceAll('\n', '\r\n')}`);
    const stored = JSON.parse(await output(cluster, `var put -out json @spec last=${format}`));
    expect(stored.Items).toEqual({ ...awkward, last: format });
    const stale = await cluster.spawn(['var', 'put', '-in', format, '-'], { input: spec }).done;
    expect(stale.stderr).toContain('has the index');
  }
  for (const input of ['items {\n k = hunter2\n}', '{"Items": {"k": hunter2}}', 'items { k = "${hunter2" }']) {
    const { code, stderr } = await cluster.spawn(['var', 'put', 'b', '-'], { input }).done;
    expect([code, stderr.includes('<stdin> is not'), stderr.includes('hunter2')]).toEqual([1, true, false]);
  }
});

test("var import stores all of Consul's keys or none, and names what it leaves out", async () => {
  const cluster = await localCluster([]);
  const exported = (values: Record<string, string | Buffer>) =>
    JSON.stringify(
      Object.entries(values).map(([key, value]) => ({ key, flags: 0, value: Buffer.from(value).toString('base64') })),
    );
  const input = exported({ 'app/': '', 'app/db url': 'é\n', 'app/empty': '', logo: Buffer.from([0xff]) });
  const dry = await cluster.spawn(['var', 'import', '-dry-run', '-'], { input }).done;
  expect(dry.stderr).toMatch(/folder "app\/".*\n.*"logo": its value is binary/);
  expect(await cluster.api.get('/vars')).toEqual([]);
  expect(await output(cluster, 'var import -', input)).toContain('Imported 2 keys.');
  expect(await cluster.api.get('/var/kv/app/db~20url')).toMatchObject({ Items: { value: 'é\n' } });

  const changed = exported({ fresh: '1', 'app/empty': 'hunter2' });
  const refused = await cluster.spawn(['var', 'import', '-'], { input: changed }).done;
  expect(refused.stderr).toContain('"app/empty" has another value');
  expect(await output(cluster, 'var list -out terse')).toBe('kv/app/db~20url\nkv/app/empty\n');
  expect(await output(cluster, 'var import -force -', changed)).toMatch(/fresh +created\n.*empty +replaced/);
});

test.skipIf(!process.env.NOMAD)('the stock Nomad CLI manages variables with a named token', async () => {
  const cluster = await localCluster([]);
  const env = {
    NOMAD_ADDR: cluster.url,
    NOMAD_CACERT: path.join(cluster.dataDir('server'), 'ca.pem'),
    NOMAD_TOKEN: (await output(cluster, 'token create -role admin -namespace default ops')).trim(),
  };
  const nomad = async (line: string) =>
    (await promisify(execFile)(process.env.NOMAD, line.split(' '), { env, cwd: cluster.folder })).stdout;
  cluster.write('spec.nv.hcl', 'path = "app/db"\nitems {\n  user = "app"\n}\n');
  const { ModifyIndex } = JSON.parse(await nomad('var put -out json @spec.nv.hcl'));
  await expect(nomad('var put app/db user=x')).rejects.toThrow(/Check-and-Set conflict/i);
  await nomad(`var put -check-index ${ModifyIndex} app/db user=second`);
  cluster.write('stock.hcl', await nomad('var get -out hcl app/db'));
  await output(cluster, 'var put @stock.hcl more=1');
  expect(await nomad('var get -out table app/db')).toMatch(/more += 1\nuser += second/);
  await nomad('var put -force app/db user=third');
  expect(await nomad('var get -item user app/db')).toBe('third');
  expect(await nomad('var list -out terse app')).toBe('app/db\n');
  await nomad('var purge app/db');
  expect(await cluster.api.get('/vars')).toEqual([]);
  expect(await nomad('acl token self')).toMatch(/Name += ops/);
});
