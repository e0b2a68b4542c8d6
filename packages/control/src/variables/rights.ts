import { jobKeyOf, partsOfJobKey } from '@roost/shared/job';
import { shellWord } from '@roost/shared/words';
import type { GrantRecord, VariableGrant } from '../access/records.ts';
import { matchesGlob } from '../glob.ts';
import type { Allocation } from '../state/records.ts';
import type { State } from '../state/state.ts';

export type Reader = Pick<Allocation, 'jobKey' | 'jobVersion' | 'group'>;

/** As in Nomad, the paths of its job, group and task, but none below them. Also kv/, and what its job was granted. */
export function mayTaskRead(state: State, allocation: Reader, task: string, namespace: string, path: string): boolean {
  const owner = ownerOf(state, allocation);
  const ofJob = `nomad/jobs/${owner.jobId}`;
  const own = ['nomad/jobs', ofJob, `${ofJob}/${allocation.group}`, `${ofJob}/${allocation.group}/${task}`];
  if (namespace === owner.namespace && (own.includes(path) || path.startsWith('kv/'))) return true;
  return grantsCovering(state, allocation, namespace, path).length > 0;
}

export function mayTaskWrite(state: State, allocation: Reader, namespace: string, path: string): boolean {
  return grantsCovering(state, allocation, namespace, path).some(({ isWritable }) => isWritable);
}

/** Two sentences: what was refused, and the command that allows it. */
export function variableRefusal(
  state: State,
  allocation: Reader,
  namespace: string,
  path: string,
  deed: 'read' | 'change' = 'read',
): string {
  const owner = ownerOf(state, allocation);
  const isForeign = namespace !== owner.namespace;
  const words = [
    ...(owner.namespace === 'default' ? [] : ['-namespace', owner.namespace]),
    ...(isForeign ? ['-from', namespace] : []),
    ...(deed === 'change' ? ['-write'] : []),
    owner.jobId,
    path,
  ];
  const variable = `${JSON.stringify(path)}${isForeign ? ` in the namespace ${JSON.stringify(namespace)}` : ''}`;
  const command = `roost var grant ${words.map(shellWord).join(' ')}`;
  return `The job ${JSON.stringify(owner.jobId)} may not ${deed} the variable ${variable}. To allow it: ${command}`;
}

export function grantsOf(state: State, allocation: Reader): GrantRecord | undefined {
  const { namespace, jobId } = ownerOf(state, allocation);
  return state.table('grants').get(jobKeyOf(namespace, jobId));
}

/** A job that a periodic or parameterized one launched has that one's rights. */
function ownerOf(state: State, { jobKey, jobVersion }: Reader): { namespace: string; jobId: string } {
  const { namespace, jobId } = partsOfJobKey(jobKey);
  return { namespace, jobId: state.version(jobKey, jobVersion)?.job.parentId ?? jobId };
}

function grantsCovering(state: State, allocation: Reader, namespace: string, path: string): VariableGrant[] {
  const granted = grantsOf(state, allocation)?.variables ?? [];
  return granted.filter((grant) => grant.namespace === namespace && matchesGlob(grant.pattern, path));
}
