import { gateOf } from '../../rollout/target.ts';
import { isShortage } from '../room.ts';
import { noChanges, type Scheduler, tallyObstacles } from '../scheduler.ts';
import { explainSlots } from './explain.ts';
import { systemSteps } from './steps.ts';

/** System and sysbatch jobs: one allocation of each group on every feasible node. */
export const systemScheduler: Scheduler = {
  standing: (outlook, target) => outlook.survey(target).standing(),
  steps: systemSteps,
  explain: explainSlots,
  isFinished: (outlook, target) => target.group.count === 0 || outlook.survey(target).isFinished(),

  /** A node that the job does not ask for is no shortfall, unless that leaves it none at all. */
  shortfall(outlook, target): ReturnType<Scheduler['shortfall']> {
    const survey = outlook.survey(target);
    const obstacles = [...survey.slots()].map(({ obstacle }) => obstacle).filter((obstacle) => obstacle !== undefined);
    const hasNoNode = survey.counts.total + survey.counts.done === 0 && target.group.count > 0;
    return { unplaced: obstacles.filter(isShortage).length || Number(hasNoNode), obstacles: tallyObstacles(obstacles) };
  },

  displacedOn(outlook, target): (nodeId: string) => boolean {
    return (nodeId) => {
      const slot = outlook.survey(target).slot(nodeId);
      const hasStarted = slot?.kind === 'current' && (slot.serving?.createIndex ?? 0) >= target.version.createIndex;
      return gateOf(target) === 'open' && (hasStarted || isShortage(slot?.obstacle));
    };
  },

  forecast(outlook, target, index): ReturnType<Scheduler['forecast']> {
    const tally = { ...noChanges };
    for (const { kind, serving, next, last } of outlook.survey(target).slots()) {
      if (target.version.createIndex !== index) tally.ignore += Number(Boolean(serving ?? next));
      else if (kind === 'empty' || (kind === 'preparing' && !serving)) tally.place += 1;
      else if (kind === 'outdated' || kind === 'preparing' || kind === 'lapsed') tally.destructive += 1;
      else if (kind === 'current' || kind === 'adjustable') tally.inPlace += 1;
      else if (kind === 'unwanted' || (!serving && last?.modifyIndex === index)) tally.stop += 1;
      else if (serving) tally.ignore += 1;
    }
    return tally;
  },
};
