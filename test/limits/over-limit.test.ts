import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { type Call, type Content, runCapped } from '../support/capped.ts';

const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index)).join('');
const MiB = 2 ** 20;
const pipe: Content = (file) => execFileSync('mkfifo', [file]);
const linkTo = (target: string) => (file: string) => symlinkSync(target, file);

const job = (inJob = '', inTask = '') =>
  `job "j" {\n${inJob}\ngroup "g" {\ntask "t" {\ndriver = "docker"\nconfig { image = "x" }\n${inTask}\n}\n}\n}\n`;
const hcl = (text: Content, others = {}): Call => ({
  args: ['job', 'validate', 'in.hcl'],
  files: { 'in.hcl': text, ...others },
});
const value = (expression: string, others = {}) => hcl(`locals {\nv = ${expression}\n}\n${job()}`, others);
const template = (text: string) => hcl(job('', `template {\ndestination = "local/a"\ndata = <<EOF\n${text}\nEOF\n}`));
const constraint = (operator: string, text: string) =>
  `constraint {\nattribute = "a"\noperator = "${operator}"\nvalue = "${text}"\n}\n`;
const apply = (text: string, others = {}): Call => ({
  args: ['apply', '-dry-run', '-f', 'in.yaml'],
  files: { 'in.yaml': text, ...others },
});
const compose = (rest: string, others = {}) => apply(`services:\n  a:\n    image: x\n${rest}`, others);
const configMap = (name = 'a') => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n`;
const laughs = `x-0: &a0 [a, a]\n${times(40, (n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`;
const locals = (first: string, next: (earlier: string) => string, count: number) =>
  hcl(`locals {\nl0 = ${first}\n${times(count, (n) => `l${n + 1} = ${next(`local.l${n}`)}\n`)}}\n${job()}`);
const dynamic = (type: string, inner: string) =>
  `dynamic "${type}" {\nfor_each = range(1000)\nlabels = ["a"]\ncontent {\n${inner}\n}\n}`;

/** The call, and what its error must say: the limit, and then the fix. Each must name its file, `in.*`, too. */
const refused: Record<string, Record<string, [Call, RegExp]>> = {
  HCL: {
    size: [hcl('#'.repeat(4 * MiB + 1)), /4 MiB.*image or a volume/s],
    tokens: [hcl('\n'.repeat(500_001)), /500000 words.*file\(\)/s],
    nesting: [value('['.repeat(100_000)), /100 levels.*into locals/s],
    'JSON nesting': [hcl('['.repeat(MiB)), /100 levels.*never closed/s],
    loops: [value(`${'[for a in range(1000) : '.repeat(3)}1]]]`), /2000000 steps.*loops inside loops/s],
    'dynamic blocks': [hcl(job(dynamic('group', dynamic('task', '')))), /2000000 steps.*loops inside loops/s],
    'doubling locals': [locals('[1]', (last) => `[${last}, ${last}]`, 60), /2000000 steps.*copies|16000000/s],
    'nested locals': [locals('1', (last) => `[${last}]`, 101), /100 levels.*Flatten/s],
    number: [value('1e999999999'), /1e1000/],
  },
  functions: {
    range: [value('range(1e9)'), /1024 numbers.*concat/s],
    setproduct: [value('setproduct(range(999), range(999), range(999))'), /too large.*16000000/s],
    format: [value('format("%999999999s", "")'), /too large.*16000000/s],
    indent: [value('indent(999999999, "a")'), /too large.*16000000/s],
    replace: [value('replace(format("%9000s", ""), " ", format("%9000s", ""))'), /too large.*16000000/s],
    bcrypt: [value('bcrypt("a", 31)'), /at most 14.*beforehand/s],
    jsonencode: [value(`jsonencode("${'<'.repeat(3 * MiB)}")`), /2000000 steps.*Look for/s],
    'deep jsondecode': [value(`jsondecode("${'['.repeat(MiB)}")`), /100 levels.*Flatten/s],
    'wide jsondecode': [value(`jsondecode("[${'{},'.repeat(MiB)}1]")`), /2000000 steps.*Look for/s],
    'deep yamldecode': [value(`yamldecode("${'['.repeat(400_000)}")`), /100 deep.*never closed/s],
    'wide yamldecode': [value(`yamldecode("[${'a,'.repeat(230_000)}]")`), /100000 tokens.*Split/s],
    'long pattern': [value(`regex_replace("", "${'a'.repeat(4097)}", "")`), /4096 characters.*Shorten/s],
    repeats: [value(`regex_replace("", "${'(abcdefgh){1000}'.repeat(130)}", "")`), /20000 parts.*Shorten/s],
    classes: [value(`regex_replace("", "${'\\\\pL'.repeat(1000)}", "")`), /20000 parts.*Shorten/s],
    folding: [value(`regex_replace("", "(?i)${'[B-\\\\x{1e942}]'.repeat(200)}", "")`), /20000 parts.*Shorten/s],
    'file of a pipe': [value('file("p")', { p: pipe }), /not a regular file/],
  },
  jobs: {
    groups: [hcl(job(times(256, (n) => `group "g${n}" {}\n`))), /256/],
    cron: [hcl(job(`type = "batch"\nperiodic { cron = "${'1,'.repeat(MiB)}1 * * * *" }`)), /too long.*Write/s],
    patterns: [hcl(job(times(99, (n) => constraint('regexp', `(abcdefgh){1000}${n}`)))), /50000 parts.*fewer/s],
    versions: [hcl(job(constraint('version', '>1,'.repeat(400)))), /1024 characters/],
    operand: [hcl(job(constraint('set_contains', 'a,'.repeat(MiB)))), /16384 characters/],
    'template size': [template('a'.repeat(MiB)), /1 MiB.*artifact/s],
    'template tokens': [template('{{1}}'.repeat(200_000)), /50000 words.*Split/s],
    'template nesting': [template('{{if 1}}'.repeat(101)), /100 deep/],
  },
  Compose: {
    size: [compose('#'.repeat(MiB)), /1 MiB.*image or a volume/s],
    nesting: [compose(`x-a: ${'['.repeat(900_000)}`), /64 deep.*never closed/s],
    tokens: [compose(`x-a: [${'a,'.repeat(500_000)}]`), /200000 tokens.*Split/s],
    aliases: [compose(laughs), /16000000 characters.*repeat each other/s],
    include: [compose('include: [in.yaml]'), /in a circle/],
    extends: [compose('    extends: a'), /in a circle/],
    variables: [compose(`    command: "${'${a:-'.repeat(99)}${'}'.repeat(99)}"`), /64 deep/],
    '.env': [
      {
        args: ['apply', '-dry-run', '-f', 'in.yaml', '-env-file', 'in.env'],
        files: { ...compose('').files, 'in.env': `a=1\n${'a=$a$a\n'.repeat(60)}` },
      },
      /16000000 characters.*repeat each other/s,
    ],
    services: [compose(times(256, (n) => `  s${n}: {image: x}\n`)), /256 services.*Split/s],
    'env_file of a pipe': [compose('    env_file: p', { p: pipe }), /not a file/],
  },
  Kubernetes: {
    nesting: [apply(`${configMap()}x: ${'['.repeat(MiB)}`), /64 deep.*never closed/s],
    tokens: [apply(`${configMap()}x: [${','.repeat(MiB)}]`), /300000 tokens.*Split/s],
    lines: [apply(`${configMap()}x: |\n${'  a\n'.repeat(900_000)}`), /300000 tokens.*Split/s],
    aliases: [apply(configMap() + laughs), /4000000 characters.*repeat each other/s],
    data: [apply(`${configMap()}data: {a: ${'a'.repeat(MiB)}a}`), /limit is 1048576/],
  },
  'things that are no files': {
    device: [hcl(linkTo('/dev/zero')), /4 MiB/],
    'link loop': [hcl(linkTo('in.hcl')), /circle.*Point the link/s],
    'pipe among manifests': [{ args: ['apply', '-dry-run', '-f', '.'], files: { 'in.yaml': pipe } }, /pipe.*Move it/s],
    'pipe among configs': [{ args: ['server', '-config', '.'], files: { 'in.hcl': pipe } }, /pipe.*Move it/s],
    ...Object.fromEntries(
      Object.entries({ pipe, device: linkTo('/dev/zero'), large: 'a'.repeat(MiB + 1) }).map(([kind, content]) => [
        `${kind} as a CA`,
        [
          {
            args: ['job', 'status', '-address', 'https://127.0.0.1:1', '-ca-cert', 'in.pem'],
            files: { 'in.pem': content },
          },
          /(not a regular file|1 MiB).*ca\.pem/s,
        ],
      ]),
    ),
  },
};

const caps = { heapMiB: 256, cpuSeconds: 25 };

test.for(Object.entries(refused))('%s: past a limit, the error names the file and the limit', ([, table]) => {
  const cases = Object.entries(table);
  const results = runCapped(
    inject('roost'),
    cases.map(([, [call]]) => call),
    caps,
  );
  for (const [index, [name, [, expected]]] of cases.entries()) {
    const { code, stderr } = results[index];
    expect.soft(stderr.slice(0, 2000), name).toMatch(expected);
    expect.soft(stderr.slice(0, 2000), name).toMatch(/\bin\.\w+/);
    expect.soft(code, name).toBe(1);
  }
});

test('inputs just under the main limits are read', () => {
  const calls = [
    hcl(job().padEnd(4 * MiB, '#')),
    hcl(job() + '\n'.repeat(499_000)),
    value(`${'['.repeat(98)}${']'.repeat(98)}`),
    value('[range(1024), format("%15000000s", "")]'),
    value('regex_replace("a", "(abcdefgh){1000}\\\\pL", "")'),
    template('{{1}}'.repeat(16_000)),
    compose(`x-a: ${'['.repeat(58)}${']'.repeat(58)}\n`.padEnd(MiB - 100, '#')),
    compose(times(255, (n) => `  s${n}: {image: x}\n`)),
    apply(times(1000, (n) => `---\n${configMap(`a${n}`)}data: {a: ${'a'.repeat(4000)}}\n`)),
  ];
  expect(runCapped(inject('roost'), calls, caps)).toMatchObject(calls.map(() => ({ code: 0, stderr: '' })));
});
