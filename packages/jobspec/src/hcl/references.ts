import type { Range } from './place.ts';
import type { Expression, Step } from './syntax.ts';

export interface Reference {
  /** `local` in `local.a.b`. */
  readonly root: string;
  /** `a` in `local.a.b` or `local["a"]`. Undefined when the root is used whole, or with a computed key. */
  readonly name: string | undefined;
  readonly range: Range;
}

/** The variables that an expression reads, without those that its own loops define. */
export function referencesOf(expression: Expression): Reference[] {
  const found: Reference[] = [];
  collect(expression, [], found);
  return found;
}

function collect(expression: Expression, bound: readonly (string | undefined)[], found: Reference[]): void {
  const head = expression.kind === 'traversal' ? expression.source : expression;
  if (head.kind === 'variable' && !bound.includes(head.name)) {
    const name = expression.kind === 'traversal' ? nameOf(expression.steps[0]) : undefined;
    found.push({ root: head.name, name, range: expression.range });
  }
  if ('collection' in expression) collect(expression.collection, bound, found);
  const inner = 'collection' in expression ? [...bound, expression.keyName, expression.valueName] : bound;
  for (const child of childrenOf(expression)) collect(child, inner, found);
}

function nameOf(step: Step | undefined): string | undefined {
  if (step?.kind === 'attribute') return step.name;
  const key = step?.kind === 'index' && step.key.kind === 'literal' ? step.key.value : undefined;
  return key?.kind === 'string' ? key.value : undefined;
}

/** Leaves out what `collect` has dealt with: the root of a traversal, and the collection of a loop. */
function childrenOf(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case 'literal':
    case 'variable':
      return [];
    case 'parentheses':
      return [expression.inner];
    case 'template':
      return expression.parts;
    case 'template-for':
      return [expression.body];
    case 'tuple':
      return expression.items;
    case 'object':
      return expression.entries.flatMap(({ key, value }) => [key, value]);
    case 'traversal':
      return [...(expression.source.kind === 'variable' ? [] : [expression.source]), ...keysIn(expression.steps)];
    case 'unary':
      return [expression.operand];
    case 'operations':
      return [expression.first, ...expression.rest.map(({ operand }) => operand)];
    case 'conditional':
      return [expression.condition, expression.whenTrue, expression.whenFalse];
    case 'call':
      return expression.args;
    case 'for':
      return [expression.key, expression.value, expression.filter].filter((child) => child !== undefined);
  }
}

function keysIn(steps: readonly Step[]): Expression[] {
  return steps.flatMap((step) => {
    if (step.kind === 'splat') return keysIn(step.each);
    return step.kind === 'index' ? [step.key] : [];
  });
}
