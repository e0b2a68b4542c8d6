import { gateOf, isOnTarget, type Standing, type Target } from '../../rollout/target.ts';
import { isAvailable, isLive, isOccupying } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { belongsTo, replacesInTurn } from '../data.ts';
import { DistinctLedger } from '../distinct.ts';
import { countedIndexes } from './headcount.ts';
import {
  assessInstance,
  canaryFailureOf,
  dismiss,
  emptyInstance,
  failureOf,
  type Instance,
  Judge,
} from './instance.ts';
import { rescheduleAtMs } from './reschedule.ts';

/** A service or batch group's allocations, sorted into instances. It is taken afresh after any change to them. */
export class Census {
  readonly judge: Judge;
  /** Every index that has allocations or should have. */
  readonly instances: Instance[];
  /** Those that the count has room for, by index. */
  readonly counted: Instance[];
  /** Told to stop, and perhaps still running. */
  readonly stopping: Allocation[] = [];
  readonly #target: Target;
  readonly #nodeIds = new Set<string>();
  #standing: Standing | undefined;
  #isWanting: boolean | undefined;
  #isStale = false;

  constructor(state: State, target: Target) {
    this.#target = target;
    this.judge = new Judge(state, target);
    const byIndex: Allocation[][] = [];
    for (const allocation of state.allocationsOf(target.version.jobKey)) {
      if (!belongsTo(state, allocation, target)) continue;
      if (!byIndex[allocation.index]?.push(allocation)) byIndex[allocation.index] = [allocation];
      this.#nodeIds.add(allocation.nodeId);
      const isReachable = state.node(allocation.nodeId)?.status === 'ready';
      if (allocation.intent === 'stop' && isOccupying(allocation) && isReachable) this.stopping.push(allocation);
    }
    this.#findCrowded(state, byIndex);
    const assessed = byIndex.map((allocations, index) => assessInstance(state, target, this.judge, index, allocations));
    const indexes = countedIndexes(state, target, this.judge, assessed.flat());
    this.counted = [...indexes].sort((a, b) => a - b).map((index) => assessed[index] ?? emptyInstance(index));
    const others = assessed.filter(({ index }) => !indexes.has(index));
    for (const instance of others) dismiss(instance);
    this.instances = [...this.counted, ...others];
  }

  isOf(target: Target): boolean {
    const own = this.#target;
    const isSameDeployment =
      own.deployment?.id === target.deployment?.id && own.deployment?.status === target.deployment?.status;
    const isSameStage = gateOf(own) === gateOf(target) && own.progress?.isPromoted === target.progress?.isPromoted;
    return !this.#isStale && own.version === target.version && isSameDeployment && isSameStage;
  }

  invalidate(): void {
    this.#isStale = true;
  }

  dependsOnNode(nodeId: string): boolean {
    return this.#nodeIds.has(nodeId) || this.dependsOnRoom() || (this.judge.isAnchored && !this.judge.hasHome);
  }

  /** Whether it may have anything to place. */
  dependsOnRoom(): boolean {
    const { judge } = this;
    this.#isWanting ??=
      judge.isOnTrial ||
      (judge.isAnchored && this.instances.some((instance) => judge.isUnmoored(instance))) ||
      this.counted.some(({ holder, done }) => (holder ? judge.isOutdated(holder) || judge.isLeaving(holder) : !done));
    return this.#isStale || this.#isWanting;
  }

  /** It has nothing on any node that is up, and waits for its node rather than move. */
  isWaitingForNode({ holder, absent, dataNodeId }: Instance): boolean {
    if (holder || absent.length === 0) return false;
    return dataNodeId !== undefined || this.judge.isAnchored || this.#target.group.disconnect?.replaces === false;
  }

  /** Its move to the target has begun, and has not been judged a success. */
  isInFlight(instance: Instance): boolean {
    const { holder, successor } = instance;
    if (successor) return !successor.isMigration;
    const failure = failureOf(instance);
    if (failure && isOnTarget(failure, this.#target)) return true;
    return holder?.holdsTurn === true && !this.judge.isOutdated(holder);
  }

  canaries(): Allocation[] {
    return this.instances.flatMap(({ canary, successor, holder, done }) => {
      const newest = done ?? canary ?? successor ?? holder;
      return newest?.role === 'canary' && isOnTarget(newest, this.#target) ? [newest] : [];
    });
  }

  standing(): Standing {
    this.#standing ??= this.#measure();
    return this.#standing;
  }

  #measure(): Standing {
    const target = this.#target;
    const { count, update } = target.group;
    const tally = { total: count, placed: 0, healthy: 0, unhealthy: 0, outdated: 0, unjudged: 0 };
    let culprit: Allocation | undefined;
    let awaited: Allocation | undefined;
    for (const instance of this.instances) {
      const { holder, successor, canary } = instance;
      if (instance.done && target.group.mayComplete) {
        const share = Number(this.counted.includes(instance));
        tally.placed += share;
        tally.healthy += share;
        continue;
      }
      if (this.isWaitingForNode(instance)) tally.total -= 1;
      if ((holder ? [holder] : instance.absent).some((each) => this.judge.isOutdated(each))) tally.outdated += 1;
      const newest = canary ?? successor ?? holder;
      const member = newest && isOnTarget(newest, target) && !this.judge.isOutdated(newest) ? newest : undefined;
      const failure = [member, canaryFailureOf(instance, target), failureOf(instance)].find(
        (each) => each?.health === 'unhealthy' && isOnTarget(each, target),
      );
      if (member ?? failure) tally.placed += 1;
      if (member?.health === 'healthy' && (member !== successor || isAvailable(member)) && !this.#mayYetMove(member))
        tally.healthy += 1;
      if (member?.health === 'pending') tally.unjudged += 1;
      if (failure) tally.unhealthy += 1;
      if (failure && (update.progressDeadlineMs === 0 || rescheduleAtMs(failure, target.group) === undefined))
        culprit ??= failure;
      if (failure && awaited?.health !== 'unhealthy') awaited = failure;
      else if (member?.health === 'pending') awaited ??= member;
    }
    const canariesPossible = replacesInTurn(target.group) ? tally.total : Number.POSITIVE_INFINITY;
    const canariesWanted = count === 0 ? 0 : Math.min(update.canary, canariesPossible);
    const availableCanaries = this.canaries().filter((each) => isAvailable(each) || !isOccupying(each)).length;
    return { ...tally, canariesWanted, canariesPossible, availableCanaries, culprit, awaited };
  }

  #mayYetMove({ isMakeshift }: Allocation): boolean {
    return isMakeshift === true && !this.judge.isOnTrial;
  }

  #findCrowded(state: State, byIndex: readonly Allocation[][]): void {
    const target = this.#target;
    const ledger = DistinctLedger.of(target.version.job, target.group);
    if (!ledger) return;
    const keepable = byIndex.flat().filter((each) => isLive(each) && !this.judge.isOutdated(each));
    const accepted = keepable.filter((each) => isOnTarget(each, target));
    const others = [...state.allocationsOf(target.version.jobKey)].filter(
      (each) => each.group !== target.group.name && isLive(each) && each.jobVersion === target.version.version,
    );
    for (const allocation of [...others, ...accepted, ...keepable.filter((each) => !isOnTarget(each, target))]) {
      const node = state.node(allocation.nodeId);
      if (!node) continue;
      const isNewcomer = allocation.group === target.group.name && !isOnTarget(allocation, target);
      if (isNewcomer && ledger.obstacleOn(node)) this.judge.crowded.add(allocation);
      else ledger.add(node, allocation.group);
    }
  }
}
