import { RoostError } from '@roost/shared/errors';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maxFileBytes } from './limits.ts';
import { parseHcl } from './parser.ts';
import { decodeFile } from './source.ts';
import { failureOf, outline } from './testing/evaluation.ts';

const sampleFile = `# one
job "wéb" bare { // two
  /* three
     lines */ count = 2
  empty {}
  short { __proto__ = "b" }
  script = <<-EOF
    echo \${1 + 1}
      done
    EOF
}
last = <<EOF
x
EOF
`;

const sampleOutline = {
  last: 'x\n',
  'job wéb bare': [{ count: 2, script: 'echo 2\n  done\n', empty: [{}], short: [{ ['__proto__']: 'b' }] }],
};

test.each([
  ['a clean file', Buffer.from(sampleFile)],
  ['a byte order mark', Buffer.from(`\uFEFF${sampleFile}`)],
  ['CRLF', Buffer.from(sampleFile.replaceAll('\n', '\r\n'))],
  ['tabs', Buffer.from(sampleFile.replaceAll(' = ', '\t=\t'))],
  ["blanks after a heredoc's opening, which Nomad refuses", Buffer.from(sampleFile.replace('<<EOF', '<<EOF \t'))],
  ['no final newline', Buffer.from(sampleFile.trimEnd())],
  ['UTF-16LE', Buffer.from(`\uFEFF${sampleFile.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${sampleFile}`, 'utf16le').swap16()],
])('reads %s', (_, bytes) => {
  expect(outline(decodeFile(bytes, 'a.hcl'))).toEqual(sampleOutline);
});

test('reads text that still has its byte order mark', () => {
  expect(outline(`\uFEFF${sampleFile}`)).toEqual(sampleOutline);
});

test.each([
  ['Latin-1', Buffer.from('a = 1\nb = "é"', 'latin1'), 2, 6],
  ['UTF-16 without its mark', Buffer.from('a = 1', 'utf16le'), 1, 2],
])('refuses %s at the first bad byte', (_, bytes, line, column) => {
  const expected = { hint: 'Save the file as UTF-8.', place: { file: 'a.hcl', line, column } };
  expect(failureOf(() => decodeFile(bytes, 'a.hcl'))).toMatchObject(expected);
});

test.each([
  ['a {\n  b {\n  }\n', '1:1', 'never closed'],
  ['a {\n}\n}', '3:1', 'closes nothing'],
  ['a = [1,\n', '1:5', 'Add the missing "]"'],
  ['a = 1\r\n\r\na = 2', '3:1', 'already set on line 1'],
  ['a = "b\nc = 1', '1:5', 'not closed on its line'],
  ['a = <<EOF\nb\n', '1:5', 'End it with EOF'],
  ['a = 1 /* b', '1:7', 'comment is never closed'],
  ["a = 'b'", '1:5', 'straight double quotes'],
  ['a =\u00a01', '1:4', 'U+00A0'],
  ['a = 1,\nb = 2', '1:6', 'not by commas'],
  ['a = 30s', '1:7', 'Put text in double quotes'],
  ['a = 1 +\n2', '1:8', 'put it in parentheses'],
  ['a: 1', '1:2', 'a = VALUE'],
  ['"a.b" = 1', '1:1', 'take no quotes'],
  ['a { b = 1, c = 2 }', '1:10', 'holds one setting'],
  ['a { b {} }', '1:7', 'no blocks'],
  ['a "${b}" {}', '1:3', 'must be plain text'],
  ['a = "C:\\Users"', '1:8', 'for a backslash'],
  ['a = "${PORT:-80}"', '1:12', 'write $${'],
  ['a = "${#list}"\nb = 1', '2:3', 'write $${'],
  ['a = "%{http_code}"', '1:8', 'write %%{'],
  ['a = "%{ if true }b%{ endfi }"', '1:22', 'Did you mean "endif"?'],
  ['a = "%{ if true }b"', '1:6', 'End it with %{ endif }'],
  ['a = "%{ if true }b%{ endfor }"', '1:19', 'Expected %{ endif }'],
  ['a = "b%{ else }"', '1:7', 'has no %{ if }'],
])('explains what is wrong with %j', (text, spot, words) => {
  const { message, hint, place } = failureOf(() => parseHcl(text, 'a.hcl'));
  expect(`${message} ${hint}`).toContain(words);
  expect(`${place.line}:${place.column}`).toBe(spot);
  expect(place.sourceLine).toBe(text.split(/\r?\n/)[place.line - 1]);
});

test.each(['(', '[', '{a=', '-', '!', 'f(', 'x[', '"${', 'x?y:', '[for x in ', '<<X\n${'])(
  'refuses %j repeated without end',
  (opening) => {
    expect(failureOf(() => parseHcl(`a = ${opening.repeat(20_000)}`, 'a.hcl')).message).toContain('100 levels');
  },
);

test.each([
  ['blocks', 'a {\n'.repeat(20_000), '100 levels'],
  ['splats', `a = b${'[*]'.repeat(20_000)}`, '100 levels'],
  ['directives', `a = "${'%{if b}'.repeat(1000)}"`, '100 levels'],
  ['lines', '\n'.repeat(600_000), '500000 words'],
  ['bytes', '#'.repeat(maxFileBytes + 1), '4 MiB'],
  ['digits', `a = ${'1'.repeat(100_000)}`, 'too many digits'],
])('refuses too many %s', (_, text, words) => {
  const expected = { code: 'too-large', message: expect.stringContaining(words) };
  expect(failureOf(() => parseHcl(text, 'a.hcl'))).toMatchObject(expected);
});

test('a damaged file is read, or refused with a place inside it', () => {
  const symbol = fc.constantFrom(
    ...'${ %{ ~} " \\ \\u <<X [*] .* ... => for if { } [ ] ( ) , ? : = 1e /*'.split(' '),
    '\n',
  );
  const edit = fc.tuple(
    fc.nat(sampleFile.length),
    fc.nat(8),
    fc.oneof(symbol, fc.string({ unit: 'binary', maxLength: 4 })),
  );
  const damaged = fc
    .array(edit, { maxLength: 4 })
    .map((edits) =>
      edits.reduce((text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut), sampleFile),
    );
  const soup = fc.array(fc.oneof(symbol, fc.constantFrom('a', ' ', '1'))).map((parts) => `a = ${parts.join('')}`);
  const property = fc.property(fc.oneof(damaged, soup, fc.string({ unit: 'binary' })), (text) => {
    try {
      outline(text);
    } catch (error) {
      expect(error).toBeInstanceOf(RoostError);
      expect(text.split('\n')[error.place.line - 1]).toContain(error.place.sourceLine);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
