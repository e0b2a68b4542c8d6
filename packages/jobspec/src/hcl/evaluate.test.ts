import { RoostError } from '@roost/shared/errors';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import answers from './fixtures/nomad-1.11.3-answers.json' with { type: 'json' };
import { emptyScope, failureOf, plain, run } from './testing/evaluation.ts';

describe('agrees with Nomad 1.11.3', () => {
  test.each(answers.values)('on the value of %j', (text, value) => {
    expect(plain(run(text))).toEqual(value);
  });

  test.each(answers.refused)('that %j is wrong', (text) => {
    expect(failureOf(() => run(text))).toMatchObject({ code: 'invalid', place: { file: 'test.hcl' } });
  });
});

test('decimal arithmetic is exact', () => {
  expect(plain(run('"${0.3 - 0.1} ${1.1 * 1.1} ${1 / 3 * 3} ${-(1 / 3) * 3} ${1 / 8}"'))).toBe('0.2 1.21 1 -1 0.125');
});

test('a lazy argument that is not asked for is not evaluated', () => {
  expect(plain(run('first(1, var.missing)'))).toBe(1);
});

test.each([
  ['1 + uper("a")', 'There is no function named "uper".', 5, 4, 'Did you mean "upper"?'],
  ['{ image = 1 }.imgae', 'There is nothing named "imgae" in here.', 14, 6, 'Did you mean "image"?'],
  ['[for port in [1] : prot]', 'There is no variable named "prot".', 20, 4, 'Did you mean "port"?'],
  ['[1, 2][2]', 'There is no item at index 2.', 8, 1, 'The indexes of this list go from 0 to 1.'],
  ['upper()', 'Too few arguments for upper.', 1, 7, 'Call it as upper(text).'],
  ['upper("a", "b")', 'Too many arguments for upper.', 1, 15, 'Call it as upper(text).'],
  ['max(1, null)', 'In max(): This argument must not be null.', 8, 4, undefined],
  ['1 + "hunter2"', 'Expected a number, but this is a string.', 5, 9, undefined],
  ['"😀${[]}"', 'Expected a string, but this is a tuple.', 5, 2, undefined],
  ['1 / 0', 'Cannot divide by zero.', 1, 5, undefined],
])('%s is explained at its place', (text, message, column, length, hint) => {
  const place = { line: 1, column, length, sourceLine: text };
  expect(failureOf(() => run(text, emptyScope()))).toMatchObject({ message, hint, place });
});

test('a misspelt root before a computed index is named, since it cannot be a runtime name', () => {
  expect(failureOf(() => run('vars.l[1 - 1]')).hint).toBe('Did you mean "var"?');
});

describe('limits', () => {
  const thousand = `[${Array.from({ length: 1000 }, (_, index) => index)}]`;
  const repeatedly = (times: number, seed: string, next: string) =>
    `[for x in [${seed}] : ${`[for x in [${next}] : `.repeat(times)}x${'][0]'.repeat(times)}]`;
  const wrapped = `${'['.repeat(40)}x${']'.repeat(40)}`;

  test.each([
    ['loops in loops', `[for l in [${thousand}] : [for a in l : [for b in l : [for c in l : 1 if false]]]]`, /steps/],
    ['a list that doubles', repeatedly(40, '1', '[x, x]'), /too large/],
    ['a string that doubles', repeatedly(40, '"a"', '"${x}${x}"'), /too large/],
    ['a number that squares', repeatedly(40, '10', 'x * x'), /outside the range/],
    ['a value that deepens', repeatedly(3, '1', wrapped), /value is nested/],
    ['a huge value in the branch not taken', `true ? null : ${repeatedly(40, '1', '[x, x]')}`, /too large/],
  ])('refuse %s', (_, text, message) => {
    const expected = { code: 'too-large', message: expect.stringMatching(message), place: { line: 1 } };
    expect(failureOf(() => run(text))).toMatchObject(expected);
  });

  test('leave room for long chains and real loops', () => {
    expect(plain(run(`0${' + 1'.repeat(20_000)}`))).toBe(20_000);
    expect(plain(run(`[for a in ${thousand} : [for b in var.l : "\${b}-\${a}"]][999]`))).toEqual(['b-999', 'a-999']);
  });
});

test('any well-formed expression gives a value, or a RoostError with a place', () => {
  const atoms = [
    '0',
    '1.5',
    '1e999',
    '"a"',
    '"1"',
    'true',
    'null',
    'x',
    'attr.y',
    'var.s',
    'var.m',
    'local.o',
    '[]',
    '{}',
  ];
  const forms = [
    ...['+', '*', '/', '%', '<', '==', '&&'].map((operator) => `A ${operator} B`),
    ...['-A', '!A', 'A[B]', 'A.a', 'A[*].a', 'A.*.0', '[A, B]', '{ (A) = B }', 'true ? A : B', 'max(A...)', 'upper(A)'],
    ...['[for x in A : B]', '{ for k, x in A : k => B... }', '"a${A}"', '"%{ for x in A }${B}%{ endfor }"'],
  ];
  const { expression } = fc.letrec<{ expression: string }>((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...atoms),
      fc
        .tuple(fc.constantFrom(...forms), tie('expression'), tie('expression'))
        .map(([form, a, b]) => `(${form.replace(/[AB]/g, (hole) => `(${hole === 'A' ? a : b})`)})`),
    ),
  }));
  const property = fc.property(expression, (text) => {
    try {
      return run(text).kind !== undefined;
    } catch (error) {
      return error instanceof RoostError && error.place !== undefined;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
