import { withBackings } from '@roost/shared/claim';
import type { Job } from '@roost/shared/job';
import { compareText } from '@roost/shared/text-order';
import type { State } from '../state/state.ts';
import { withFrontendPorts } from './ports.ts';

/** A job as its namespace's Services and claims need it to be. The very same job when they ask for nothing. */
export function withSurroundings(state: State, job: Job): Job {
  const claims = [...state.table('claims').values()].sort((a, b) => compareText(a.name, b.name));
  return withBackings(withFrontendPorts(state, job), claims);
}
