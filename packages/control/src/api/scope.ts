import { RoostError } from '@roost/shared/errors';
import { jobKeyOf, partsOfJobKey } from '@roost/shared/job';
import type { Records } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Query } from './query.ts';
import type { Call } from './route.ts';

/** The job that a `/v1/job/:job` route is about. */
export function jobKeyIn({ query, id }: Call): string {
  return jobKeyOf(oneNamespaceIn(query, 'job'), id);
}

/** The namespace of a request that is about one thing. */
export function oneNamespaceIn(query: Query, noun: string, fallback?: string): string {
  const namespace = namespaceIn(query, fallback);
  if (namespace !== '*') return namespace;
  throw new RoostError('invalid', `The namespace "*" is for lists, and this request is about one ${noun}.`, {
    hint: `Name the ${noun}'s own namespace.`,
  });
}

/** Whether a record passes a list's `namespace` and `prefix`, and the caller may see it. */
export function listFilter(query: Query): (namespace: string, id: string) => boolean {
  const wanted = namespaceIn(query);
  const prefix = query.text('prefix') ?? '';
  return (namespace, id) =>
    (wanted === '*' || namespace === wanted) && query.reaches(namespace) && id.startsWith(prefix);
}

/** The same for a job, by its key. */
export function jobKeyFilter(query: Query): (jobKey: string) => boolean {
  const passes = listFilter(query);
  return (jobKey) => {
    const { namespace, jobId } = partsOfJobKey(jobKey);
    return passes(namespace, jobId);
  };
}

const listings = {
  nodes: { noun: 'node', command: 'roost node status' },
  allocations: { noun: 'alloc', command: 'roost job status JOB' },
  deployments: { noun: 'deployment', command: 'roost deployment list' },
  evaluations: { noun: 'eval', command: 'GET /v1/evaluations' },
} as const;

/** The opening words are Nomad's, which its clients look for. */
export function requireRecord<T extends keyof typeof listings>(state: State, table: T, id: string): Records[T] {
  const record = state.table(table).get(id);
  if (record) return record;
  const { noun, command } = listings[table];
  throw new RoostError('not-found', `${noun} not found: none has the id ${JSON.stringify(id)}.`, {
    hint: `The API takes whole ids. List them: ${command}`,
  });
}

export function requireHead(state: State, jobKey: string): Records['jobs'] {
  const head = state.job(jobKey);
  if (head) return head;
  const { namespace, jobId } = partsOfJobKey(jobKey);
  const message = `job not found: the namespace ${JSON.stringify(namespace)} has no job ${JSON.stringify(jobId)}.`;
  throw new RoostError('not-found', message, { hint: 'List them: roost job status' });
}

function namespaceIn(query: Query, fallback = 'default'): string {
  const namespace = query.text('namespace') ?? fallback;
  // The namespace "a/b" and the job "c" would otherwise name the job "b/c" in "a".
  if (namespace.includes('/')) throw new RoostError('invalid', 'The query parameter "namespace" cannot have a slash.');
  return namespace;
}
