import { selects } from '@roost/control/pools/selector';
import { RoostError } from '@roost/shared/errors';
import type { Selector } from '@roost/shared/pool';

export type Labels = Readonly<Record<string, string>>;
type Term = Selector['expressions'][number];

/** Reads kubectl's `a=b`, `a!=b`, `a`, `!a`, `a in (b,c)` and `a notin (b,c)`, joined by commas. */
export function parseSelector(text: string): (labels: Labels) => boolean {
  const selector = { labels: {}, expressions: termsOf(text) };
  return (labels) => selects(selector, labels);
}

/** The same, as a manifest has it. */
export function selectorObject(text: string): object {
  const terms = text === '<all>' ? [] : termsOf(text);
  const isPlain = ({ operator, values }: Term): boolean => operator === 'In' && values.length === 1;
  const labels = terms.filter((term) => isPlain(term) && terms.find(({ key }) => key === term.key) === term);
  const expressions = terms.filter((term) => !labels.includes(term));
  return {
    ...(labels.length > 0 && { matchLabels: Object.fromEntries(labels.map(({ key, values }) => [key, values[0]])) }),
    ...(expressions.length > 0 && { matchExpressions: expressions }),
  };
}

export function formatLabels(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

function termsOf(text: string): Term[] {
  return (text.match(/(?:\([^()]*\)|[^,])+/g) ?? []).map((term) => parseTerm(term.trim()));
}

function parseTerm(term: string): Term {
  const [, negation, name] = /^(!?)\s*([\w./-]+)$/.exec(term) ?? [];
  if (name) return { key: name, operator: negation ? 'DoesNotExist' : 'Exists', values: [] };
  const [, key, operator, values] =
    /^([\w./-]+)\s*(==?|!=)\s*([^\s=(),]*)$/.exec(term) ?? /^([\w./-]+)\s+(in|notin)\s*\(([^()]*)\)$/.exec(term) ?? [];
  if (key === undefined || values === undefined) {
    throw new RoostError('invalid', `${JSON.stringify(term)} is not a label selector.`, {
      hint: 'Write it like tier=app, tier!=app, tier, !tier or "tier in (app,data)".',
    });
  }
  const isNegated = operator === '!=' || operator === 'notin';
  return { key, operator: isNegated ? 'NotIn' : 'In', values: values.split(',').map((value) => value.trim()) };
}
