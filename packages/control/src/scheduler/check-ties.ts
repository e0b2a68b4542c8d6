import { findCycles } from '@roost/shared/cycles';
import { RoostError } from '@roost/shared/errors';
import { isSystem, type Job } from '@roost/shared/job';

/** Refuses anchors and start orders that could never be met. */
export function checkTies(job: Job): void {
  const refuse = (group: string, problem: string, hint: string): RoostError =>
    new RoostError('invalid', `Group "${group}" of ${JSON.stringify(job.id)} ${problem}.`, { hint });
  const groups = new Map(job.groups.map((group) => [group.name, group]));
  for (const { name, anchors = [], startsAfter = [], mayComplete } of job.groups) {
    if (job.type === 'system' && mayComplete) {
      throw refuse(name, 'may complete, which no group of a system job can', 'Make it a sysbatch job.');
    }
    if (isSystem(job.type) && anchors.length + startsAfter.length > 0) {
      const what = anchors.length > 0 ? 'an anchor' : 'a start order';
      throw refuse(name, `has ${what}, which a ${job.type} job cannot have`, 'Make it a service or batch job.');
    }
    for (const { group: awaited, condition } of startsAfter) {
      if (!groups.has(awaited)) {
        throw refuse(name, `starts after "${awaited}", which is not in the job`, 'Name another group of this job.');
      }
      if (condition === 'completed' && job.type === 'service' && !groups.get(awaited)?.mayComplete) {
        const hint = `Let "${awaited}" complete, or wait for it to be healthy.`;
        throw refuse(name, `waits for "${awaited}" to complete, but that is restarted whenever it exits`, hint);
      }
    }
  }
  const [cycle] = findCycles(groups.keys(), (name) => groups.get(name)?.startsAfter?.map(({ group }) => group) ?? []);
  if (cycle) throw refuse(cycle[0], `starts after itself: ${cycle.join(' → ')}`, 'Take one of these dependencies out.');
}
