import { constants, generateKeyPairSync, publicEncrypt } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { compareSync } from 'bcryptjs';
import { afterAll, describe, expect, test } from 'vitest';
import { Budget } from '../scope.ts';
import { failureOf, plain, run } from '../testing/evaluation.ts';
import { stringValue } from '../value.ts';
import { createLibrary } from './library.ts';

const baseDir = mkdtempSync(path.join(tmpdir(), 'roost-functions-'));
afterAll(() => rmSync(baseDir, { recursive: true }));
mkdirSync(path.join(baseDir, 'files/sub/deep'), { recursive: true });
const files = {
  'a.txt': 'hello\n',
  'b.bin': Buffer.from([255, 0]),
  '.hidden.txt': '',
  'sub/c.txt': '',
  'sub/deep/d.md': '',
};
for (const [name, content] of Object.entries(files)) writeFileSync(path.join(baseDir, 'files', name), content);

function evaluate(text, { functions = createLibrary({ baseDir }), strings = {} } = {}) {
  const variables = new Map(Object.entries(strings).map(([name, value]) => [name, stringValue(value)]));
  return plain(run(text, { variables, functions, budget: new Budget() }));
}

describe('answers as Nomad 1.11.3 does', () => {
  // Each row is an expression and what Nomad gave for jsonencode of it, or null where Nomad failed.
  const answers = JSON.parse(readFileSync(new URL('./fixtures/nomad-answers.json', import.meta.url), 'utf8'));

  test.each(answers.filter(([, answer]) => answer !== null))('%s', (expression, answer) => {
    expect(evaluate(`jsonencode(${expression})`)).toBe(answer);
  });

  test.each(answers.filter(([, answer]) => answer === null))('%s fails', (expression) => {
    expect(failureOf(() => evaluate(expression))).toMatchObject({ code: 'invalid', place: { line: 1 } });
  });
});

test('an error points at the argument that is wrong, and says what to write', () => {
  expect(failureOf(() => evaluate('cidrsubnet("10.0.0.0/24", 4, 16)'))).toMatchObject({
    message: 'In cidrsubnet(): The subnets are numbered from 0 to 15.',
    place: { column: 30 },
  });
  expect(failureOf(() => evaluate('length("abc")')).hint).toBe('Use strlen().');
});

test.each(['jsondecode', 'yamldecode', 'base64decode', 'csvdecode'])(
  '%s does not repeat a secret that it cannot read',
  (name) => {
    expect(failureOf(() => evaluate(`${name}("{hunter2\\"")`)).message).not.toContain('hunter2');
  },
);

test('bcrypt gives a hash that the password matches', () => {
  expect(compareSync('pässword', evaluate('bcrypt("pässword", 4)'))).toBe(true);
});

test('rsadecrypt opens what was encrypted for the key, and nothing else', () => {
  const pair = () => generateKeyPairSync('rsa', { modulusLength: 1024 });
  const { publicKey, privateKey } = pair();
  const ciphertext = publicEncrypt({ key: publicKey, padding: constants.RSA_PKCS1_PADDING }, Buffer.from('sécret'));
  const decrypt = (key) =>
    evaluate('rsadecrypt(data, key)', {
      strings: { data: ciphertext.toString('base64'), key: key.export({ type: 'pkcs1', format: 'pem' }) },
    });
  expect(decrypt(privateKey)).toBe('sécret');
  expect(failureOf(() => decrypt(pair().privateKey)).code).toBe('invalid');
});

test('characters are counted rightly in a long text', () => {
  expect(evaluate('strlen(text)', { strings: { text: 'a👨‍👩‍👧🇸🇪'.repeat(500) } })).toBe(1500);
});

describe('files', () => {
  test.each([
    'file("a")',
    'filebase64("a")',
    'fileexists("a")',
    'fileset(".", "*")',
    'abspath(".")',
    'pathexpand("~")',
    'try(file("a"), "")',
  ])('the server refuses %s', (expression) => {
    expect(failureOf(() => evaluate(expression, { functions: createLibrary() })).code).toBe('unsupported');
  });

  test('~ is the home folder', () => {
    expect(evaluate('pathexpand("~/.ssh")')).toBe(path.join(homedir(), '.ssh'));
  });

  test('a link that leads back up does not trap fileset', () => {
    mkdirSync(path.join(baseDir, 'loop'));
    writeFileSync(path.join(baseDir, 'loop/a'), '');
    symlinkSync('.', path.join(baseDir, 'loop/self'));
    expect(evaluate('fileset("loop", "**")')).toEqual(['a']);
  });
});

describe('refuses what would take too much time or memory', () => {
  const aliases = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  const strings = {
    long: 'a'.repeat(100_000),
    laughs: ['a0: &a0 [x]', ...aliases].join('\n'),
    deep: '['.repeat(200) + ']'.repeat(200),
  };

  test.each([
    'setproduct(range(1000), range(1000), range(1000))',
    'format("%999999999999s", "a")',
    'format("%.999999999f", 1)',
    'formatlist("%s%s", long, range(1000))',
    'indent(999999999, "a\\nb")',
    'replace(long, "a", long)',
    'join(long, range(1000))',
    'regex_replace(long, ".+", replace(substr(long, 0, 1000), "a", "$0"))',
    'bcrypt("a", 31)',
    'yamldecode(laughs)',
    'yamldecode(deep)',
    'jsondecode(deep)',
    'parseint(long, 16)',
    'try(bcrypt("a", 31), "")',
  ])('%s', (expression) => {
    expect(failureOf(() => evaluate(expression, { strings })).code).toBe('too-large');
  });
});
