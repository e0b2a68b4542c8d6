import { readdirSync, readFileSync } from 'node:fs';
import { RoostError } from '@roost/shared/errors';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readManifests } from './read-manifests.ts';
import { deployment, errorOf, problemsOf, read, workloadOf } from './testing/reading.ts';

const exported = readFileSync(new URL('fixtures/exported.yaml', import.meta.url), 'utf8');
const head = (kind: string) => `apiVersion: v1\nkind: ${kind}\nmetadata: {name: db}\n`;

describe('files', () => {
  test('the examples read without a notice', () => {
    const folder = new URL('../../../../examples/kubernetes/', import.meta.url);
    const files = readdirSync(folder).map((file) => ({ file, text: readFileSync(new URL(file, folder), 'utf8') }));
    const { resources, notices } = readManifests(files, {});
    expect(resources.map(({ kind, namespace }) => `${namespace} ${kind}`)).toEqual(
      ['Namespace', 'Service', 'Deployment', 'Service', 'Deployment', 'Deployment'].map(
        (kind) => `deployments ${kind}`,
      ),
    );
    expect(notices).toEqual([]);
  });

  test('what kubectl exports is quietly the same job as the file that went in', () => {
    const container = {
      ports: [{ containerPort: 80 }],
      readinessProbe: { httpGet: { port: 80 } },
      resources: { requests: { cpu: 0.5 } },
    };
    expect(read(exported).notices).toEqual([]);
    expect(workloadOf(exported).job).toEqual(workloadOf(deployment({ container })).job);
    expect(workloadOf(exported).changeCause).toBe('try the new cache');
  });

  test.each([
    ['a list', exported],
    ['several documents', `---\n# nothing\n---\n${deployment()}---\n${head('Secret')}data: {a: aHVudGVyMg==}\n---`],
    [
      'one line of JSON',
      `${JSON.stringify(parse(`${head('Secret')}data: {a: aHVudGVyMg==}`))}${JSON.stringify(parse(deployment()))}`,
    ],
    ['an indented document', `# web\n${deployment().replaceAll(/^/gm, '  ')}`],
  ])("a job's source out of %s is its own, and reads as the same job", (_, text) => {
    const { source, job } = workloadOf(text);
    expect(read(source.text).resources).toMatchObject([{ job }]);
    expect(source.text).not.toContain('aHVudGVyMg');
  });

  test.each([
    ['a byte order mark and CRLF', `\uFEFF${deployment().replaceAll('\n', '\r\n')}`],
    ['lone CRs after a comment', `# web\n${deployment()}`.replaceAll('\n', '\r')],
    ['no final newline', deployment().trimEnd()],
    ['JSON with tabs', JSON.stringify(parse(deployment()), null, '\t')],
    ['files joined with their byte order marks', `\uFEFF${head('Namespace')}---\n\uFEFF${deployment()}`],
    ['JSON objects in a row', `${JSON.stringify(parse(head('Namespace')))}\n${JSON.stringify(parse(deployment()))}`],
  ])('%s reads like a clean file', (_, text) => {
    expect(workloadOf(text).job).toEqual(workloadOf(deployment()).job);
  });

  test("the comment above a manifest stays in its source, and another document's does not", () => {
    const own = `# The shop.\n\n# Ask before scaling.\n${deployment()}`;
    expect(workloadOf(own).source.text).toBe(own);
    expect(workloadOf(`${head('Namespace')}# Other.\n---\n${own}`).source.text).toBe(own);
    expect(workloadOf(`# stringData: {a: hunter2}\n${deployment()}`).source.text).toBe(deployment());
  });

  test('scalars, anchors and merges read as kubectl reads them', () => {
    const text = deployment({ spec: { replicas: 1, paused: true } });
    const { group, isPaused } = workloadOf(text.replace('replicas: 1', 'replicas: 010').replace('true', 'yes'));
    expect([group.count, isPaused]).toEqual([8, true]);
    const merged = `${head('ConfigMap')}status: &base {a: one, b: two}\ndata: {b: 2024-01-02, <<: *base, __proto__: 1:30}`;
    expect(Object.entries(read(merged).resources.find((each) => each.type === 'variable')?.items ?? {})).toEqual([
      ['__proto__', '1:30'],
      ['a', 'one'],
      ['b', '2024-01-02'],
    ]);
  });

  test("a file's own namespace wins over the default", () => {
    expect(read(exported, 'lab').resources.map(({ namespace }) => namespace)).toEqual([
      'default',
      'lab',
      'lab',
      'shop',
    ]);
  });

  const laughs = Array.from({ length: 12 }, (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at},`.repeat(9)}]`);
  const ladder = Array.from({ length: 99 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}]`);
  test.each([
    ['aliases', ['a0: &a0 x', ...laughs].join('\n')],
    ['nesting', '['.repeat(1_000_000)],
    ['nesting by alias', ['a0: &a0 x', ...ladder].join('\n')],
    ['size', '#'.repeat(5 * 2 ** 20)],
    ['data', `${head('ConfigMap')}data: {a: ${'x'.repeat(2 ** 20)}}`],
  ])('input past the limit on %s is refused', (_, text) => {
    expect(errorOf(text).code).toBe('too-large');
  });
});

describe('Services, ConfigMaps and Secrets', () => {
  test('a Service is a frontend', () => {
    const ports = '[{name: dns, port: 53, protocol: UDP}, {name: tcp, port: 53, targetPort: dns-tcp}]';
    expect(read(`${head('Service')}spec: {selector: {app: db}, ports: ${ports}}`).resources[0]).toHaveProperty(
      'frontend',
      {
        namespace: 'default',
        name: 'db',
        selector: { app: 'db' },
        ports: [
          { name: 'dns', protocol: 'udp', port: 53, target: 53 },
          { name: 'tcp', protocol: 'tcp', port: 53, target: 'dns-tcp' },
        ],
      },
    );
  });

  test('stringData wins over data', () => {
    const { resources } = read(`${head('Secret')}data: {a: b25l, b: dHdv}\nstringData: {b: three}`);
    expect(resources).toMatchObject([{ path: 'secrets/db', items: { a: 'one', b: 'three' } }]);
  });

  test.each([
    'data: {password: hunter2}',
    'stringData: {password:hunter2}',
    'stringData: hunter2',
    'stringData:\n  password: *hunter2',
    'stringData:\n  password: !hunter2',
    'stringData:\n  password: "hunter2\\q"',
    'stringData:\n  password: |hunter2',
    'stringData:\n  password: hunter2: x',
    'stringData:\n  password: [hunter2]',
    'stringData: {hunter2: a, hunter2: b}',
    'stringdata: {password: hunter2}',
    'password: hunter2',
    'hunter2: x',
    'stringData:\n  password: a\n---\nhunter2',
  ])('no error repeats a Secret: %j', (body) => {
    const error = errorOf(`${head('Secret')}${body}`);
    expect(error.place?.line).toBeGreaterThan(3);
    expect(JSON.stringify([error.message, error])).not.toContain('hunter2');
  });
});

describe('problems', () => {
  test('all are named at once, each with its line', () => {
    const first = deployment({
      container: { imag: 'x', image: undefined },
      pod: { readinessGates: [{ conditionType: 'a' }] },
    });
    expect(problemsOf(`${first}---\n${head('Pod')}---\n${head('Sevice')}---\na: [`)).toEqual([
      '16: Deployment "web": spec.template.spec.containers[0] has no field "imag". Did you mean "image"?',
      expect.stringMatching(/^17: Deployment "web": Roost does not support readiness gates yet/),
      expect.stringMatching(/^21: Pod "db": Roost does not support the kind Pod yet/),
      expect.stringMatching(/^25: .*Did you mean "Service"\?/),
      expect.stringMatching(/^28: This is not valid YAML/),
    ]);
  });

  test.each([
    ['', 'There is no manifest in app.yaml'],
    [`${head('Namespace')}spec:\u00a0a\nstatus: b`, 'no-break space'],
    ['job "web" {}', 'roost job run'],
    ['kind: Service\n\tspec: 1', 'Indent with spaces'],
    [`${head('Service')}spec: {{ toYaml .Values }}`, 'helm template'],
    [`${head('Namespace')}${head('Namespace')}`, 'put a line with --- before it'],
    [`${head('Namespace')}---\n${head('Namespace')}`, 'the Namespace at app.yaml:2 has the same name'],
    [`${head('ConfigMap')}data: {debug: no}`, 'data.debug must be text. Put quotes around'],
    [`${head('Service')}spec: {selector: {a: b}, ports: [{port: 80, nodePort: 30080}]}`, 'needs the type NodePort'],
    [
      `${head('Service')}spec: {selector: {a: b}, ports: [{port: 80}, {name: b, port: 81}]}`,
      'ports[0].name is missing',
    ],
    [`${head('Service')}`, 'spec is missing'],
    [`${head('Namespace')}---\n${deployment().replace('apiVersion', 'apiversion')}`, 'Did you mean "apiVersion"?'],
    [deployment().replace('template', 'tempalte'), 'Did you mean "template"?'],
    [deployment({ top: { apiVersion: 'v1' } }), 'Write apiVersion: apps/v1'],
    [deployment({ top: { metadata: { name: 'Web_1' } } }), 'metadata.name must be at most'],
    [deployment({ spec: { replicas: '3' } }), 'Remove the quotes'],
    [deployment({ spec: { selector: undefined } }), 'spec.selector is missing'],
    [deployment({ metadata: { labels: { app: 'db' } } }), 'they differ in the label "app"'],
    [deployment({ spec: { template: 'web' } }), 'spec.template must be a map'],
    [deployment({ spec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '0%' } } } }), 'cannot be 0'],
    [deployment({ container: { resources: { limits: { memory: '512MB' } } } }), 'is not a quantity'],
    [deployment({ container: { resources: { limits: { memory: '512m' } } } }), 'is less than 1Mi'],
    [deployment({ container: { resources: { limits: { cpu: 1 }, requests: { cpu: 2 } } } }), 'more than its limit'],
    [deployment({ container: { resources: { limits: { 'nvidia.com/gpu': 1 } } } }), 'devices'],
    [deployment({ container: { livenessProbe: { tcpSocket: { port: 'web' } } } }), 'no such port'],
    [deployment({ container: { securityContext: { procMount: 'Unmasked' } } }), 'unmasked /proc'],
    [deployment({ container: { lifecycle: { preStop: { exec: { command: ['nginx', '-s'] } } } } }), 'preStop'],
  ])('case %# has one problem, which says what to do', (text, expected) => {
    expect(problemsOf(text)).toEqual([expect.stringContaining(expected)]);
  });

  test('a harmless field is a notice, with its line', () => {
    expect(read(deployment({ pod: { imagePullSecrets: [{ name: 'a' }] } })).notices).toMatchObject([
      { message: expect.stringContaining('imagePullSecrets has no effect'), place: { file: 'app.yaml', line: 17 } },
    ]);
  });

  test('whatever happens to one line, the file is refused or every object is read', () => {
    const lines = exported.split('\n').slice(0, -4);
    const edit = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }).map((value) => (line) => line.replace(/: .*/, () => `: ${JSON.stringify(value)}`)),
      fc.constant((line) => line.replace(':', 'x:')),
    );
    const property = fc.property(fc.integer({ min: 2, max: lines.length - 1 }), edit, (at, spoil) => {
      const text = `${lines.with(at, spoil(lines[at])).join('\n')}\nkind: List`;
      let outcome: unknown;
      try {
        outcome = read(text).resources.length;
      } catch (error) {
        outcome = error;
      }
      expect(outcome).toBeOneOf([4, expect.any(RoostError)]);
    });
    fc.assert(property, { seed: 3, numRuns: 200 });
  });
});
