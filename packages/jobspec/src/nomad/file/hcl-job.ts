import { parseHcl } from '../../hcl/parser.ts';
import { errorAt, type Source } from '../../hcl/place.ts';
import type { HclFunction, Scope } from '../../hcl/scope.ts';
import type { Block } from '../../hcl/syntax.ts';
import { stringValue } from '../../hcl/value.ts';
import { checkLabels, checkNames, checkSingle, type Vocabulary } from './body-check.ts';
import type { Draft, Reading } from './draft.ts';
import { fileScopeOf } from './file-scope.ts';
import { readBlock } from './hcl-block.ts';
import { job } from './schema/job.ts';
import { constantScope, declareVariables } from './variable-declarations.ts';
import type { AssignedVariables, VariableInputs } from './variable-values.ts';
import { homeOf } from './vocabulary.ts';

export interface HclJob extends Pick<AssignedVariables, 'fromEnv'> {
  readonly job: Draft;
}

export function readHclJob(
  { file, text }: Source,
  inputs: VariableInputs,
  functions: ReadonlyMap<string, HclFunction>,
  reading: Reading,
): HclJob {
  const { findings, budget } = reading;
  const body = parseHcl(text, file);
  const blocksOf = (...types: string[]): Block[] => body.blocks.filter(({ type }) => types.includes(type));
  const root: Scope = {
    variables: new Map(),
    functions,
    budget,
    // Names such as attr.kernel.name or NOMAD_PORT_http are known only on a node.
    undefinedVariable: (name) => stringValue(`\${${name}}`),
  };

  checkNames(body, topLevelVocabulary, findings);
  const jobs = blocksOf('job');
  checkSingle(
    'job',
    jobs.map(({ range }) => range),
    findings,
  );
  const declared = declareVariables(blocksOf('variable', 'variables'), constantScope(root), findings);
  findings.throwErrors();
  const [block] = jobs;
  if (!block)
    throw errorAt(
      { ...body.range, end: body.range.start },
      'This file has no job block.',
      'Write job "NAME" { ... }. `roost job init` writes an example.',
    );

  const { scope, fromEnv } = fileScopeOf(body, declared, inputs, root, findings);

  checkLabels(block, true, findings);
  return { job: readBlock({ block, scope }, job, reading), fromEnv };
}

const topLevelVocabulary: Vocabulary = {
  where: 'outside the job block',
  attributes: [],
  blocks: ['job', 'variable', 'variables', 'locals'],
  hintFor: homeOf,
};
