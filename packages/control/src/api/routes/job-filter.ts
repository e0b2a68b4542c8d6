import { RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';

/** The part of Nomad's filter language that its own CLI uses to look a job up: a few clauses, joined by "and". */
export function readJobFilter(filter: string | undefined): (job: Job) => boolean {
  const tests = filter?.split(' and ').map((clause) => readClause(clause.trim())) ?? [];
  return (job) => tests.every((passes) => passes(job));
}

function readClause(clause: string): (job: Job) => boolean {
  const [, block, not] = /^(Periodic|ParameterizedJob) is (not )?nil$/.exec(clause) ?? [];
  if (block) return (job) => Boolean(block === 'Periodic' ? job.periodic : job.parameterized) === Boolean(not);
  const [, operator, id] = /^ParentID (==|!=) "([^"\\]*)"$/.exec(clause) ?? [];
  if (operator) return ({ parentId = '' }) => (parentId === id) === (operator === '==');
  throw new RoostError('unsupported', 'The query parameter "filter" is not supported with this expression.', {
    hint: 'It takes ParentID == "ID", Periodic is not nil and ParameterizedJob is not nil, joined by "and".',
  });
}
