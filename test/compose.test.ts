import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';

const blog = `
services:
  db:
    image: postgres:\${TAG}
    environment: { POSTGRES_PASSWORD: written-password, API_TOKEN: "\${API_TOKEN}" }
    secrets: [key]
    volumes: [./data:/var/lib/postgresql/data]
  web:
    image: nginx:1
    depends_on: [db]
    volumes: [./site.yaml:/etc/site.yaml:ro]
  exporter:
    image: exporter:1
    profiles: [metrics]
    deploy: { mode: global }
secrets:
  key: { file: ./key.txt }
`;

function writeBlog(cluster: LocalCluster) {
  mkdirSync(path.join(cluster.folder, 'blog'));
  cluster.write('blog/compose.yaml', blog);
  cluster.write('blog/.env', 'TAG=16\nAPI_TOKEN=token-from-env\n');
  cluster.write('blog/key.txt', 'key-from-file');
  cluster.write('blog/site.yaml', 'title: not a manifest\n');
}

test('a dry run needs no server, and what a file only names is a notice', async () => {
  const cluster = await localCluster();
  writeBlog(cluster);
  const container = '{ name: app, image: app, envFrom: [{ configMapRef: { name: settings } }] }';
  const template = `{ metadata: { labels: { a: b } }, spec: { containers: [${container}] } }`;
  cluster.write(
    'app.yaml',
    `apiVersion: apps/v1\nkind: Deployment\nmetadata: { name: app, namespace: shop }\nspec: { selector: { matchLabels: { a: b } }, template: ${template} }`,
  );
  const example = path.resolve('examples/compose');
  const run = await cluster.cli('apply', '--dry-run', '-f', 'app.yaml', '-f', 'blog', '-f', example);
  expect(run.code, run.output).toBe(0);
  for (const name of ['deployment.apps/app', 'job/blog', 'secret/blog.key', 'job/counter']) {
    expect(run.stdout).toContain(`${name} created (dry run)`);
  }
  expect(run.stderr).toContain('names the Namespace "shop"');
  expect(run.stderr).toContain('names the ConfigMap "settings"');
  const piped = await cluster.spawn(['apply', '--dry-run', '-p', 'piped', '-f', '-'], {
    input: 'services: { a: { image: a } }',
  }).done;
  expect(piped.stdout).toBe('job/piped created (dry run)\n');
  expect((await cluster.cli('job', 'run', 'blog/compose.yaml')).stderr).toContain('roost apply -f blog/compose.yaml');
  expect((await cluster.cli('apply', '-f', 'app.yaml', '--profile', 'x')).stderr).toContain('are for Compose');
});

test('a project is planned, applied, changed, pruned and deleted', async () => {
  const cluster = await localCluster(['a']);
  writeBlog(cluster);
  const roost = async (code: number, ...args: string[]) => {
    const run = await cluster.cli(...args);
    expect(run.code, run.output).toBe(code);
    return run.output;
  };
  const images = async () =>
    (await cluster.api.get<any>('/job/blog')).TaskGroups.map((group: any) => group.Tasks[0].Config.image);

  const plan = await roost(1, 'job', 'plan', '-verbose', '-node', 'a', 'blog/compose.yaml');
  expect(plan).toContain('+ Job: "blog"');
  expect(plan).toMatch(/site\.yaml.*travels/);
  expect(plan).toMatch(/\.\/data.*lasting folder/);
  expect(await cluster.api.get('/jobs')).toEqual([]);

  const applied = await roost(0, 'apply', '-f', 'blog', '--node', 'a', '--profile', 'metrics');
  expect(applied).toContain('job/blog-exporter created');
  const source = JSON.stringify(await cluster.api.get('/job/blog/submission'));
  expect(source).toContain('postgres:${TAG}');
  expect(plan + applied + source).not.toMatch(/token-from-env|key-from-file|written-password/);
  await roost(0, 'job', 'plan', 'blog');

  cluster.write('next.env', 'TAG=17\nAPI_TOKEN=x\n');
  cluster.write('more.yaml', 'services: { web: { image: "nginx:2" } }');
  const next = ['-f', 'blog/compose.yaml', '-f', 'more.yaml', '--env-file', 'next.env'];
  expect(await roost(0, 'apply', ...next, '--prune', '--yes')).toContain('job/blog-exporter pruned');
  expect(await images()).toEqual(['postgres:17', 'nginx:2']);

  expect(await roost(1, 'edit', 'blog')).toContain('Edit its Compose file');
  await roost(0, 'rollout', 'undo', 'blog');
  await roost(0, 'set', 'image', 'blog', 'web=nginx:3');
  await roost(0, 'scale', 'blog', '-group', 'web', '-replicas', '2');
  expect(await images()).toEqual(['postgres:16', 'nginx:3']);

  expect(await roost(0, 'delete', '-f', 'blog')).toMatch(/No volume is deleted: \S*data on a is kept/);
  expect([await cluster.api.get('/jobs'), await cluster.api.get('/vars')]).toEqual([[], []]);
});

test('a missing env file is a notice in a dry run, and an error otherwise', async () => {
  const cluster = await localCluster();
  const file = cluster.write('compose.yaml', 'name: app\nservices: { a: { image: a, env_file: app.env } }');
  const [dry, real] = await Promise.all([
    cluster.cli('apply', '--dry-run', '-f', file),
    cluster.cli('apply', '-f', file),
  ]);
  expect(dry).toMatchObject({ code: 0, stderr: expect.stringMatching(/^Notice: .*app\.env/) });
  expect(real).toMatchObject({ code: 1, stderr: expect.stringMatching(/^Error: .*app\.env/) });
});
