import { evaluate } from '../../hcl/evaluate.ts';
import { at } from '../../hcl/place.ts';
import { referencesOf } from '../../hcl/references.ts';
import { type Budget, childScope, type Scope } from '../../hcl/scope.ts';
import type { Attribute, Block, Expression } from '../../hcl/syntax.ts';
import { nullValue, objectValue, type Value } from '../../hcl/value.ts';
import { checkLabels } from './body-check.ts';
import type { Findings } from './findings.ts';

/** Evaluates the `locals` blocks, each local after those that it uses, and gives the value of `local`. */
export function evaluateLocals(blocks: readonly Block[], scope: Scope, findings: Findings): Value {
  const declared = declareLocals(blocks, findings);
  const values = new Map<string, Value>();
  for (const { attribute, uses } of inOrderOfUse(declared, scope.budget, findings)) {
    // One that uses a broken local would only repeat its error.
    if (uses.some((name) => declared.has(name) && !values.has(name))) continue;
    // A name that does not exist needs all the others beside it, for "did you mean".
    const visible = uses.every((name) => declared.has(name)) ? uses : [...declared.keys()];
    const value = findings.attempt(() =>
      at(attribute.range, () => {
        scope.budget.charge(visible.length);
        const local = objectValue(visible.map((name) => [name, values.get(name) ?? nullValue]));
        return evaluate(attribute.expression, childScope(scope, [['local', local]]));
      }),
    );
    if (value) values.set(attribute.name, value);
  }
  return objectValue(values);
}

interface Local {
  readonly attribute: Attribute;
  readonly uses: readonly string[];
}

function declareLocals(blocks: readonly Block[], findings: Findings): Map<string, Attribute> {
  const declared = new Map<string, Attribute>();
  for (const block of blocks) {
    checkLabels(block, false, findings);
    for (const { range } of block.body.blocks) {
      findings.error(range, 'A block is not expected in a locals block.', 'Write NAME = { ... }.');
    }
    for (const attribute of block.body.attributes) {
      if (declared.has(attribute.name)) {
        findings.notice(
          attribute.range,
          `This replaces the earlier local "${attribute.name}".`,
          'Remove or rename one.',
        );
      }
      declared.set(attribute.name, attribute);
    }
  }
  return declared;
}

/** A depth-first walk that keeps its own stack, since a chain of locals may be longer than JavaScript's. */
function* inOrderOfUse(declared: ReadonlyMap<string, Attribute>, budget: Budget, findings: Findings): Generator<Local> {
  const states = new Map<string, 'open' | 'done'>();
  const trail: (Local & { readonly unvisited: string[] })[] = [];
  const visit = (name: string): void => {
    const attribute = declared.get(name);
    if (!attribute || states.get(name) === 'done') return;
    if (states.has(name)) {
      const names = trail.map((local) => local.attribute.name);
      const circle = names.slice(names.indexOf(name)).map((each) => `local.${each}`);
      const cycle = [...circle.slice(0, 10), ...(circle.length > 10 ? ['...'] : []), circle[0]].join(' -> ');
      findings.error(attribute.range, `A local depends on itself: ${cycle}.`, 'Give one of them a value of its own.');
      return;
    }
    const uses = localsUsedBy(attribute.expression) ?? [...declared.keys()].filter((other) => other !== name);
    at(attribute.range, () => budget.charge(uses.length));
    states.set(name, 'open');
    trail.push({ attribute, uses, unvisited: uses.toReversed() });
  };

  for (const name of declared.keys()) {
    visit(name);
    for (let local = trail.at(-1); local; local = trail.at(-1)) {
      const next = local.unvisited.pop();
      if (next !== undefined) {
        visit(next);
        continue;
      }
      trail.pop();
      states.set(local.attribute.name, 'done');
      yield local;
    }
  }
}

/** Undefined when it may use any of them, as `local[var.name]` does. */
function localsUsedBy(expression: Expression): string[] | undefined {
  const names = referencesOf(expression).flatMap(({ root, name }) => (root === 'local' ? [name] : []));
  return names.every((name) => name !== undefined) ? [...new Set(names)] : undefined;
}
