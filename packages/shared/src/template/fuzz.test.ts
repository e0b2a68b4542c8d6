import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fuzz, mutated } from '../testing/fuzz.ts';
import { library } from './functions/library.ts';
import { TemplateError } from './template-error.ts';
import { instance, renderIn } from './testing/cluster.ts';

const operands = [
  ...['.', '$', '$v', 'nil', 'true', '0', '1', '-1', '2.5', '1e308', '9223372036854775807', "'a'", 'scratch'],
  ...[
    '""',
    '"a"',
    '"a,b"',
    '"__proto__"',
    '"%5.2v %[3]d %*d"',
    '"(a|b)*$"',
    '"[1,{\\"a\\":2}]"',
    '"a: &a [*a]"',
    '"😀"',
  ],
  ...['(loop 3)', '(sprig_dict "a" 1)', '(service "db")', '(nomadVar "app")', '(tree "a")', '(sprig_list nil "a")'],
];

const { body } = fc.letrec<{ operand: string; call: string; action: string; body: string }>((tie) => ({
  operand: fc.oneof(
    { maxDepth: 2 },
    { weight: 5, arbitrary: fc.constantFrom(...operands) },
    tie('call').map((call) => `(${call})`),
  ),
  call: fc
    .tuple(fc.noBias(fc.constantFrom(...Object.keys(library))), fc.array(tie('operand'), { maxLength: 3 }))
    .map(([name, args]) => [name, ...args].join(' ')),
  action: fc.oneof(
    { maxDepth: 3 },
    { weight: 4, arbitrary: tie('call').map((call) => `{{ ${call} }}\n`) },
    fc
      .tuple(
        fc.constantFrom('if', 'with', 'range', 'range $k, $v :='),
        fc.constantFrom(...operands.filter((each) => each.length < 19 || each[0] === '(')),
        tie('body'),
      )
      .map(([word, subject, inner]) => `{{- ${word} ${subject} }}${inner}{{ else }}b{{ end -}}`),
    tie('call').map((call) => `{{ $v = ${call} }}`),
  ),
  body: fc.array(tie('action'), { minLength: 1, maxLength: 2 }).map((actions) => actions.join('')),
}));

const cluster = { variables: { app: { a: '1' }, 'kv/a/b': { value: 'c' } }, instances: [instance('db', 5432)] };
const words = ['{{', '}}', '{{end}}', '{{break}}', '{{define "a"}}', '{{template "a" .}}', '{{/*', '|', ':=', '.Port'];

test('any template renders, waits, or fails on one of its lines with a reason', { timeout: 600_000 }, () => {
  fuzz(
    mutated(
      body.map((text) => `{{ $v := 1 }}${text}`),
      words,
    ),
    (text) => {
      let outcome: { line?: number; reason?: string; kind?: string };
      try {
        outcome = renderIn(cluster, text);
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
        outcome = error;
      }
      // This is what an exception of any other kind turns into.
      expect(outcome.reason).not.toBe('this cannot be worked out');
      expect(text.split('\n')[(outcome.line ?? 1) - 1]).toBeDefined();
    },
  );
});
