import type { EventTopic } from '@roost/shared/wire/event';
import { type Live, useLive } from '../data/live.ts';

export interface JobName {
  readonly ID: string;
  readonly Namespace: string;
}

/** `rest` follows the job's id, as "/versions" does. */
export function jobRoute({ ID, Namespace }: JobName, rest = '', query: Record<string, string> = {}): string {
  return `/job/${encodeURIComponent(ID)}${rest}?${new URLSearchParams({ namespace: Namespace, ...query })}`;
}

/** A job's status follows its allocations, and its being stable follows its deployments. */
export const jobTopics: readonly EventTopic[] = ['Job', 'Deployment', 'Allocation'];

/** For what a node can change, by joining or by a new label, with no event about the job. */
export function useStanding<T>(job: JobName, rest: string): Live<T> {
  return useLive<T>(jobRoute(job, rest), [...jobTopics, 'Node']);
}
