import path from 'node:path';
import { expect, test } from 'vitest';
import { readCompose } from './read-compose.ts';
import { isComposeFile } from './recognise.ts';
import { projectOf, requestFor, viewOf } from './testing/projects.ts';

const hard = () => viewOf(readCompose(requestFor(path.join(import.meta.dirname, 'fixtures/hard'))));
const web = (keys, rest = '') => `services:\n  web:\n    image: web\n    ${keys.replaceAll('\n', '\n    ')}\n${rest}`;

test('variables, env files, extends, include, profiles and overrides give the values that Compose gives', () => {
  const { jobs, groups, task, config, said } = hard();
  expect(jobs.map(({ id, type }) => `${id} ${type}`)).toEqual(['hardone service', 'hardone-agent system']);
  expect(Object.keys(groups).sort()).toEqual(['agent', 'cache', 'db', 'vpn', 'web', 'worker']);
  expect(task('web').expansion).toBe('none');
  expect(task('web').env).toMatchObject({
    B: 'two one\n\t$A "q" \\x \\ $A',
    C: "lit ${A}\\n it's",
    E: 'a#b',
    OCTAL: '8',
    FLOAT: '1.1',
    LONG: '1234567890123456789',
    WORD: 'no',
    MIXED: 'xy  e p $ $1 a$ {a} ab} $ one .',
  });
  expect(config('web').args).toEqual(['sh', '-c', 'echo "a b" $X', 'a b', 'c"d\n', '']);
  expect(task('worker').env).toEqual({ FROM_BASE: 'one', Z: '1' });
  expect(config('cache').image).toBe('redis:7-one');
  expect(groups.vpn.ports).toEqual([{ label: 'tcp_2', static: 2, to: 2, address: '0.0.0.0', protocol: 'tcp' }]);
  expect(said).toMatch(/compose.yaml:36 The variable U is not set/);
  expect(said).toMatch(/compose.yaml:23 The command on line 23 ends at "&"/);
});

test('a secret is a variable, and is in no job or notice', () => {
  const { resources, jobs, task, config, said } = hard();
  expect(resources[0]).toMatchObject({ path: 'secrets/hardone.token', items: { value: 'hunter2-hunter2' } });
  expect(JSON.stringify(jobs) + said).not.toContain('hunter2');
  expect(task('web').variableFiles.map(({ mode }) => mode)).toEqual([0o444, 0o440, 0o440]);
  const { source } = config('web').mounts.find(({ target }) => target === '/run/secrets/token');
  expect(source).toBe(`${task('web').variableFiles[0].folder}/value`);
});

test('services find each other by name, and one can join the network of another', () => {
  const { config, groups } = hard();
  expect(config('worker').networks).toEqual([
    { name: 'hardone_default', aliases: ['worker', 'hardone-worker-1', 'helper'] },
  ]);
  expect(config('db').networkMode).toBe(`container:${config('vpn').containerName}`);
  expect(groups.db.startsAfter).toEqual([{ group: 'vpn', condition: 'started', isOptional: false }]);
});

test('changing one service changes only its group', () => {
  const text = (keys) => web(keys, '  db: {image: db, volumes: ["data:/d"]}\nvolumes: {data: , more: }');
  const before = projectOf(text('depends_on: [db]')).read();
  const after = projectOf(text('depends_on: [db]\nvolumes: ["more:/m"]\nports: ["80:80"]')).read();
  expect(after.groups.web).not.toEqual(before.groups.web);
  expect({ ...after.jobs[0], groups: [after.groups.db] }).toEqual({ ...before.jobs[0], groups: [before.groups.db] });
  expect(after.groups.db.anchors).toEqual([{ name: 'project/shop', volumes: ['shop_data'] }]);
});

test.each([
  ['user: me', true, { attempts: 0, mode: 'fail' }],
  ['restart: on-failure:3', true, { attempts: 3, mode: 'fail' }],
  ['restart: on-failure', true, { mode: 'delay' }],
  ['restart: unless-stopped', undefined, { mode: 'delay' }],
  ['deploy: {restart_policy: {delay: 5s}}', undefined, { mode: 'delay', delayMs: 5000 }],
])('%s restarts as under Docker', (keys, mayComplete, restart) => {
  const { groups, task, config } = projectOf(web(keys)).read();
  expect(groups.web.mayComplete).toBe(mayComplete);
  expect(task('web').restart).toMatchObject(restart);
  expect(config('web').hasNoMemoryLimit).toBe(true);
});

test("Traefik's labels become tags that lead to the published port", () => {
  const label = 'traefik.http.services.web.loadbalancer.server.port';
  const { groups } = projectOf(web(`ports: ["8080:80"]\nlabels: ["${label}=80"]`)).read();
  expect(groups.web.services).toMatchObject([
    { name: 'shop-web', port: 'tcp_80', tags: [`${label}=\${NOMAD_HOST_PORT_tcp_80}`] },
  ]);
});

test('settings travel with the job, data stays on the node, and a note says how to bring it', () => {
  const volumes = 'volumes: [./conf:/etc/app, ./new/db:/srv, ./old:/srv2, ./acme.json:/acme.json, "./big:/big:ro"]';
  const files = { 'conf/a.conf': 'a', 'old/app.sqlite': 'x', 'acme.json': '', 'big/x': Buffer.alloc(2 ** 20 + 1) };
  const { task, config, said } = projectOf(web(volumes), files).read();
  expect(config('web').mounts).toMatchObject([
    { type: 'bind', source: 'local/binds/conf' },
    { type: 'folder', source: 'shop.new', subPath: 'db' },
    { type: 'folder', source: 'shop.old' },
    { type: 'folder', source: 'shop.acme.json', subPath: 'acme.json', creates: 'file' },
    { type: 'folder', source: 'shop.big' },
  ]);
  expect(task('web').files.at(-1)).toMatchObject({ path: 'local/binds/conf/a.conf', contentBase64: btoa('a') });
  expect(said).toMatch(/:4 ".\/old" becomes .*"app.sqlite".*NOT copied.*roost volume import .*shop.old old/);
});

test('a bind mount stays what it was, until x-roost says otherwise', () => {
  const project = projectOf(web('volumes: [./a:/a, ./b:/b]'), { 'b/x.conf': 'x' });
  const earlierJobs = project.read().jobs;
  const types = () =>
    project
      .read({ earlierJobs })
      .config('web')
      .mounts.map(({ type }) => type);
  project.write({ 'a/x.conf': 'x', 'b/x.db': 'x' });
  expect(types()).toEqual(['folder', 'bind']);
  project.write({ 'b/big': Buffer.alloc(2 ** 21) });
  expect(project.refusal({ earlierJobs })).toMatch(/as it did before, but it is larger than 1 MiB/);
  project.write({ 'compose.override.yaml': 'x-roost: {binds: {./a: carry, ./b: folder}}' });
  expect(types()).toEqual(['bind', 'folder']);
});

const bomb = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');

test.each([
  ['services:\n  web:\n    build: .', /:3 services.web.build cannot be run: Roost builds no images/],
  [web('enviroment: {}'), /:4 services.web has no key "enviroment". Did you mean "environment"/],
  [web('user: ${WHO:?say who}'), /:4 The variable WHO needs a value: "say who"/],
  [web('ports: ["80:http"]'), /:4 The port "80:http"/],
  [web('ports: ["80:80"]', '  b: {image: b, ports: ["80:81"]}'), /:5 .*publishes 80\/tcp, as services.web/],
  [web('volumes: ["data:/d"]'), /:4 .*the volume "data", which is not defined/],
  [web('depends_on: [b]', '  b: {image: b, depends_on: [web]}'), /:5 .*circle: "web" → "b" → "web"/],
  [web('extends: web'), /:4 This leads in a circle/],
  ['include: [compose.yaml]', /:1 This leads in a circle/],
  [web('env_file: gone.env'), /:4 The env file "gone.env" does not exist/],
  [web('volumes: [".:/app:ro"]', 'secrets: {s: {file: compose.yaml}}'), /the secret .* would be in the job/],
  [`x-0: &a0 ${'x'.repeat(999)}\n${bomb}`, /passes the limit of 16000000/],
  [`x: ${'['.repeat(100)}${']'.repeat(100)}`, /nested more than 64 deep/],
  ['#'.repeat(2 ** 20 + 1), /larger than the limit of 1 MiB/],
])('bad file %# is refused with its line and cause', (text, expected) => {
  expect(projectOf(text).refusal()).toMatch(expected);
});

test('files saved on Windows read like clean ones', () => {
  const [text, env] = [web('command: |\n  a ${B}\n  c'), 'B=b\nC="d\ne"'];
  const windows = (clean) => `\uFEFF${clean.replaceAll('\n', '\r\n')}`;
  expect(
    projectOf(windows(text), { '.env': windows(env) })
      .read()
      .config('web').args,
  ).toEqual(['a', 'b', 'c']);
});

test.each([
  ['stack.yml', '\uFEFF# mine\r\nservices:\r\n  a:\r\n    apiVersion: 1', true],
  ['docker-compose.prod.yml', 'volumes: {}', true],
  ['compose.yaml', 'apiVersion: v1\nkind: ConfigMap\ndata:\n  x: |\n    services:', false],
])('%s is told by its keys', (name, text, expected) => {
  expect(isComposeFile(name, text)).toBe(expected);
});
