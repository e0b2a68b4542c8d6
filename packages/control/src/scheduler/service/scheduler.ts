import { gateOf } from '../../rollout/target.ts';
import { isShortage } from '../room.ts';
import { noChanges, type Scheduler, tallyObstacles } from '../scheduler.ts';
import { blockageOf, explainInstances } from './explain.ts';
import { handOver } from './handover.ts';
import { failureOf, scaledDown } from './instance.ts';
import { placeInstances } from './placing.ts';
import { mendSpread } from './rebalance.ts';
import { rescheduleAtMs } from './reschedule.ts';
import { tendInstances } from './tending.ts';

/** Service and batch jobs: `count` allocations of each group, on whichever nodes suit them best. */
export const serviceScheduler: Scheduler = {
  standing: (outlook, target) => outlook.census(target).standing(),

  steps: (outlook, target, _scope, context) => [
    () => tendInstances(outlook, target, context),
    () => handOver(outlook, target, context),
    () => placeInstances(outlook, target, context),
    () => mendSpread(outlook, target, context),
  ],

  explain: explainInstances,

  shortfall(outlook, target): ReturnType<Scheduler['shortfall']> {
    const { unplaced, obstacles } = blockageOf(outlook, target);
    return { unplaced, obstacles: tallyObstacles(obstacles.values()) };
  },

  displacedOn(outlook, target): (nodeId: string) => boolean {
    const obstacles = gateOf(target) === 'open' ? [...blockageOf(outlook, target).obstacles] : [];
    return (nodeId) => obstacles.some(([node, obstacle]) => node.id === nodeId && isShortage(obstacle));
  },

  forecast(outlook, target, index): ReturnType<Scheduler['forecast']> {
    const census = outlook.census(target);
    const tally = {
      ...noChanges,
      stop: census.stopping.filter((each) => each.modifyIndex === index && each.stopReason === scaledDown).length,
    };
    for (const { holder, absent, done } of census.counted) {
      const kept = holder ?? absent[0] ?? done;
      if (!kept || kept.createIndex === index) tally.place += 1;
      else if (target.version.createIndex !== index) tally.ignore += 1;
      else if (census.judge.isOutdated(kept)) tally.destructive += 1;
      else tally.inPlace += 1;
    }
    return tally;
  },

  isFinished(outlook, target): boolean {
    return outlook.census(target).counted.every((instance) => {
      const failure = failureOf(instance);
      const hasGivenUp =
        failure?.jobVersion === target.version.version && rescheduleAtMs(failure, target.group) === undefined;
      return !instance.holder && (instance.done !== undefined || hasGivenUp);
    });
  },
};
