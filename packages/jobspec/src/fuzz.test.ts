import { readFileSync } from 'node:fs';
import { RoostError } from '@roost/shared/errors';
import { fuzz, mutated } from '@roost/shared/testing/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import type { Disk } from './compose/disk.ts';
import { readCompose } from './compose/read-compose.ts';
import { hideSecrets } from './edit/hide-secrets.ts';
import { createLibrary } from './hcl/functions/library.ts';
import { run, sampleScope } from './hcl/testing/evaluation.ts';
import { readManifests } from './kubernetes/read-manifests.ts';
import { readJobFile } from './nomad/file/read-job-file.ts';
import { jobFromNomad } from './nomad/model/from-nomad.ts';

const long = { timeout: 600_000 };
const samples = (...files: string[]) =>
  fc.constantFrom(...files.map((file) => readFileSync(new URL(`../../../examples/${file}`, import.meta.url), 'utf8')));

/** An error about a file as a whole has no place, and must then name the file. */
const readsOrRefuses = (file: string, read: (text: string) => unknown) => (text: string) => {
  try {
    read(text);
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    const lines = text.split(/\r\n?|\n/);
    for (const { place, message } of [error, ...error.others]) {
      if (!place) expect(message).toContain(file);
      if (place?.file !== file) continue;
      expect(lines[place.line - 1]).toBeDefined();
      expect(place.column).toBeGreaterThan(0);
      if (!text.includes('\r')) expect(place.column).toBeLessThanOrEqual(lines[place.line - 1].length + 1);
    }
  }
};

const functions = createLibrary();
const atoms = [
  ...[
    '0',
    '1',
    '-1',
    '2.5',
    '64',
    '1e300',
    '1e-300',
    'true',
    'null',
    '[]',
    '{}',
    'var.l',
    'var.s',
    'var.m',
    'local.o',
    'x',
  ],
  ...['""', '"a"', '"😀é"', '"__proto__"', '"%5.2v%[1]d"', '"10.0.0.0/8"', '"::/0"', '"2026-01-31T00:00:00Z"', '"1h"'],
  ...['"(a|b)*"', '"a: &a [1]\\nb: *a"', '"{\\"__proto__\\":1}"', '"a,b\\n1,2"', '"YYYY"'],
];
const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const inner = tie('expression');
  const name = fc.noBias(fc.constantFrom(...[...functions.keys()].filter((each) => each !== 'bcrypt')));
  const call = fc.tuple(name, fc.array(inner, { maxLength: 3 })).map(([callee, args]) => `${callee}(${args})`);
  const forms = [
    ...['+', '-', '*', '/', '%', '==', '<', '&&'].map((operator) => `(@ ${operator} @)`),
    ...['(@ ? @ : @)', '[@, @]', '{ (@) = @ }', '(@)[@]', '(@)[*].a', '"a${@}%{ if @ }b%{ endif }"', '!@'],
    ...['[for x in @ : @ if @]', '{ for k, x in @ : k => @... }', '(<<-E\n  %{ for x in @ ~}${@}%{ endfor }\n  E\n)'],
  ];
  const compound = fc
    .tuple(fc.constantFrom(...forms), inner, inner, inner)
    .map(([form, ...parts]) => form.replaceAll('@', () => parts.pop()));
  return { expression: fc.oneof({ maxDepth: 3, depthSize: 'small' }, fc.constantFrom(...atoms), call, call, compound) };
});
const hclWords = [...atoms, '${', '%{', '<<E\n', '/*', 'dynamic', 'for', '...', '=>', '?'];

test('HCL expressions', long, () => {
  fuzz(
    fc.oneof(expression, mutated(expression, hclWords)),
    readsOrRefuses('test.hcl', (text) => run(text, { ...sampleScope(), functions })),
  );
});

test('job files', long, () => {
  const hcl = samples('greeter.nomad.hcl', 'traefik/traefik.nomad.hcl', 'traefik/whoami.nomad.hcl');
  const json = hcl.map((text) =>
    JSON.stringify(readJobFile({ file: 'in.hcl', text }).job, (_, value) => value ?? undefined, 1),
  );
  fuzz(
    mutated(fc.oneof(hcl, json), hclWords),
    readsOrRefuses('in.hcl', (text) => {
      const { job, placeOf } = readJobFile({ file: 'in.hcl', text });
      jobFromNomad(job, { placeOf });
    }),
  );
});

test('host configs', long, () => {
  const inputs = mutated(samples('hosts/apt-upgrade.hcl', 'hosts/journal-size.hcl'), hclWords);
  fuzz(
    inputs,
    readsOrRefuses('in.hcl', (text) => readManifests([{ file: 'in.hcl', text }])),
  );
});

const yamlWords = [
  '&a ',
  '*a',
  '<<: ',
  '<<: *a',
  '!reset ',
  '!!binary ',
  '? ',
  '- ',
  '|\n',
  '---\n',
  '%YAML 1.1\n',
  '~',
  '[]',
  '{}',
  '[[a]]',
  '{a: b}',
  'yes',
  '${A',
  '${A:?}',
];
const anyYaml = fc
  .jsonValue({ maxDepth: 2 })
  .map((value) => stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trim());

test('manifests', long, () => {
  const real = samples('kubernetes/2-data-tier.yaml', 'kubernetes/3-app-tier.yaml', 'kubernetes/4-support-tier.yaml');
  const inputs = mutated(fc.oneof({ weight: 5, arbitrary: real }, anyYaml), yamlWords);
  fuzz(
    inputs,
    readsOrRefuses('in.yaml', (text) => readManifests([{ file: 'in.yaml', text }])),
  );
});

function readProject(text: string, env: string) {
  const disk: Disk = {
    stat: (file) => (file === '/app/.env' ? { kind: 'file', sizeBytes: 1, mode: 0o644, uid: 0, gid: 0 } : undefined),
    read: () => Buffer.from(env),
    list: () => [],
    realPath: (file) => file,
  };
  return readCompose({ files: [{ file: 'in.yaml', text }], cwd: '/app', environment: {}, disk });
}

test('Compose files', long, () => {
  const keys =
    'ports volumes environment env_file extends depends_on healthcheck deploy command networks secrets configs ulimits labels tmpfs devices extra_hosts mem_limit restart logging profiles';
  const values = fc.oneof(
    anyYaml,
    fc.constantFrom(...yamlWords, '["80-81:80/udp"]', '["./a:/b:ro"]', '[a]', 'a', '{a: {}}'),
  );
  const generated = fc
    .tuple(fc.constantFrom(...keys.split(' ')), values)
    .map(([key, value]) => `services:\n  a: &a {image: x}\n  b:\n    <<: *a\n    ${key}: ${value}\n`);
  const read = (text: string) => [hideSecrets(text), readProject(text, '')];
  fuzz(mutated(fc.oneof(generated, samples('compose/compose.yaml')), yamlWords), readsOrRefuses('in.yaml', read));
});

test('.env files', long, () => {
  const sample = fc.constant('# a\nexport A=1 # b\nB="x\\n${A:-${C}}"\nC=\'$A\nb\'\nD\nE: $$A\n');
  const read = (text: string) => readProject('services:\n  a: {image: x, env_file: .env}\n', text);
  fuzz(mutated(sample, ['${', '${A:?', '$A', 'export ', '\\"']), readsOrRefuses('.env', read));
});
