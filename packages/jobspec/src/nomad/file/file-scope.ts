import { childScope, type Scope } from '../../hcl/scope.ts';
import type { Body } from '../../hcl/syntax.ts';
import type { Findings } from './findings.ts';
import { evaluateLocals } from './locals.ts';
import type { Variable } from './variable-declarations.ts';
import { type AssignedVariables, assignVariables, type VariableInputs } from './variable-values.ts';

interface FileScope extends Pick<AssignedVariables, 'fromEnv'> {
  readonly scope: Scope;
}

/** Adds a file's `var` and `local` to `root`. It stops after a stage with errors, since the next would only echo them. */
export function fileScopeOf(
  body: Body,
  declared: ReadonlyMap<string, Variable>,
  inputs: VariableInputs,
  root: Scope,
  findings: Findings,
): FileScope {
  const { values, fromEnv } = assignVariables(declared, inputs, root, findings);
  findings.throwErrors();
  const withVariables = childScope(root, [['var', values]]);
  const locals = evaluateLocals(
    body.blocks.filter(({ type }) => type === 'locals'),
    withVariables,
    findings,
  );
  findings.throwErrors();
  return { scope: childScope(withVariables, [['local', locals]]), fromEnv };
}
