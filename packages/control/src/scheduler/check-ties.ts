import { RoostError } from '@roost/shared/errors';
import { type Group, isSystem, type Job } from '@roost/shared/job';

/** Refuses anchors and start orders that could never be met. */
export function checkTies(job: Job): void {
  const tied = job.groups.filter(({ anchors, startsAfter }) => anchors?.length || startsAfter?.length);
  const refuse = (group: Group, problem: string, hint: string): RoostError =>
    new RoostError('invalid', `Group "${group.name}" of ${JSON.stringify(job.id)} ${problem}.`, { hint });
  const groups = new Map(tied.length > 0 ? job.groups.map((group) => [group.name, group]) : []);
  const cleared = new Set<Group>();
  const follow = (group: Group, path: readonly string[]): void => {
    if (cleared.has(group)) return;
    if (path.includes(group.name)) {
      const circle = [...path.slice(path.indexOf(group.name)), group.name].join(' → ');
      throw refuse(group, `starts after itself: ${circle}`, 'Take one of these dependencies out.');
    }
    for (const { group: name, condition } of group.startsAfter ?? []) {
      const other = groups.get(name);
      if (!other)
        throw refuse(group, `starts after "${name}", which is not in the job`, 'Name another group of this job.');
      if (condition === 'completed' && job.type === 'service' && !other.mayComplete) {
        const hint = `Let "${name}" complete, or wait for it to be healthy.`;
        throw refuse(group, `waits for "${name}" to complete, but that is restarted whenever it exits`, hint);
      }
      follow(other, [...path, group.name]);
    }
    cleared.add(group);
  };
  const completing = job.type === 'system' ? job.groups.find(({ mayComplete }) => mayComplete) : undefined;
  if (completing)
    throw refuse(completing, 'may complete, which no group of a system job can', 'Make it a sysbatch job.');
  for (const group of tied) {
    if (isSystem(job.type)) {
      const what = group.anchors?.length ? 'an anchor' : 'a start order';
      throw refuse(group, `has ${what}, which a ${job.type} job cannot have`, 'Make it a service or batch job.');
    }
    follow(group, []);
  }
}
