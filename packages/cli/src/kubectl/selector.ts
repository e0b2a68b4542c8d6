import { ownValue } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';

export type Labels = Readonly<Record<string, string>>;

/** Reads kubectl's `a=b`, `a!=b`, `a`, `!a`, `a in (b,c)` and `a notin (b,c)`, joined by commas. */
export function parseSelector(text: string): (labels: Labels) => boolean {
  const tests = (text.match(/(?:\([^()]*\)|[^,])+/g) ?? []).map((term) => parseTerm(term.trim()));
  return (labels) => tests.every((test) => test(labels));
}

export function formatLabels(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

function parseTerm(term: string): (labels: Labels) => boolean {
  const [, negation, name] = /^(!?)\s*([\w./-]+)$/.exec(term) ?? [];
  if (name) return (labels) => Object.hasOwn(labels, name) !== (negation === '!');
  const [, key, operator, values] =
    /^([\w./-]+)\s*(==?|!=)\s*([^\s=(),]*)$/.exec(term) ?? /^([\w./-]+)\s+(in|notin)\s*\(([^()]*)\)$/.exec(term) ?? [];
  if (key === undefined || values === undefined) {
    throw new RoostError('invalid', `${JSON.stringify(term)} is not a label selector.`, {
      hint: 'Write it like tier=app, tier!=app, tier, !tier or "tier in (app,data)".',
    });
  }
  const isNegated = operator === '!=' || operator === 'notin';
  return (labels) => values.split(',').some((value) => value.trim() === ownValue(labels, key)) !== isNegated;
}
