import assert from 'node:assert';
import { gateOf, isOnTarget, type Standing, type Target } from '../../rollout/target.ts';
import { isAvailable, isLive, isOccupying } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { replacesInTurn } from '../data.ts';
import { DistinctLedger } from '../distinct.ts';
import { countedIndexes } from './headcount.ts';
import {
  assessInstance,
  canaryFailureOf,
  dismissed,
  emptyInstance,
  failureOf,
  type Instance,
  isInUse,
  Judge,
} from './instance.ts';
import { Members } from './members.ts';
import type { Prospects } from './prospects.ts';
import { rescheduleAtMs } from './reschedule.ts';
import { RestTally, restOf } from './rest.ts';

const mostToMatchOnNode = 200;

/**
 * A service or batch group's allocations, sorted into instances. Only the instances on the nodes that a change touched
 * are assessed again, and those at rest are passed over, so a report costs little in a group of any size.
 */
export class Census {
  readonly judge: Judge;
  readonly prospects: Prospects;
  /** Every index that has allocations or should have. */
  instances: Instance[] = [];
  /** Those that the count has room for, by index. */
  counted: Instance[] = [];
  /** The same two, without those that are at rest. */
  astir: readonly Instance[] = [];
  countedAstir: readonly Instance[] = [];
  readonly #state: State;
  readonly #target: Target;
  readonly #members: Members;
  /** By index, as each would be if the count had room for it. */
  readonly #assessed: Instance[];
  readonly #staleNodeIds = new Set<string>();
  readonly #hasDistinctRule: boolean;
  /** By index: the place in `instances`, which starts with `counted`. */
  #positions: number[] = [];
  #tally = new RestTally();
  /** Some instance is in use although the count has no room for it, and any change may make that another. */
  #hasSurplus = false;
  /** Any instance may depend on any other, through an anchor or a `distinct_` constraint that is yet to be met. */
  #isEntangled: boolean;
  #standing: Standing | undefined;
  #isWanting: boolean | undefined;

  constructor(state: State, target: Target, prospects: Prospects) {
    this.#state = state;
    this.#target = target;
    this.prospects = prospects;
    this.judge = new Judge(state, target);
    this.#members = new Members(state, target);
    const { byIndex } = this.#members;
    this.#hasDistinctRule = DistinctLedger.of(target.version.job, target.group) !== undefined;
    this.#isEntangled = this.judge.isAnchored || byIndex.some((allocations) => this.#mayCrowd(allocations));
    this.#findCrowded(state, byIndex);
    this.#assessed = byIndex.map((allocations, index) => this.#assess(index, allocations));
    this.#arrange();
    this.#list();
  }

  /** Told to stop, and perhaps still running. */
  get stopping(): Allocation[] {
    return [...this.#members.stopping];
  }

  get resting(): Pick<RestTally, 'counts' | 'seats'> {
    return this.#tally;
  }

  isOf(target: Target): boolean {
    const own = this.#target;
    const isSameDeployment =
      own.deployment?.id === target.deployment?.id && own.deployment?.status === target.deployment?.status;
    const isSameStage = gateOf(own) === gateOf(target) && own.progress?.isPromoted === target.progress?.isPromoted;
    return own.version === target.version && isSameDeployment && isSameStage;
  }

  invalidate(nodeId: string): void {
    this.#staleNodeIds.add(nodeId);
  }

  /** Nothing if it must be taken afresh. */
  refresh(): this | undefined {
    if (this.#staleNodeIds.size === 0) return this;
    const { byIndex } = this.#members;
    // Many instances may share one node, and a node's are matched up pair by pair.
    const isCrowded = (nodeId: string): boolean => this.#state.allocationsOn(nodeId).length > mostToMatchOnNode;
    if (this.#isEntangled || [...this.#staleNodeIds].some(isCrowded)) return undefined;
    const indexes = new Set([...this.#staleNodeIds].flatMap((nodeId) => this.#members.lookAgainAt(nodeId)));
    this.#isEntangled = [...indexes].some((index) => this.#mayCrowd(byIndex[index] ?? []));
    if (this.#isEntangled) return undefined;
    this.#staleNodeIds.clear();
    if (indexes.size === 0) return this;
    let isArranged = !this.#hasSurplus;
    for (const index of indexes) {
      const [before, allocations] = [this.#assessed[index], byIndex[index]];
      const instance = allocations && this.#assess(index, allocations);
      if (instance) this.#assessed[index] = instance;
      else delete this.#assessed[index];
      if (isArranged && before && instance && isInUse(before) === isInUse(instance)) this.#replace(instance);
      else isArranged = false;
    }
    if (!isArranged) this.#arrange();
    this.#list();
    return this;
  }

  dependsOnNode(nodeId: string): boolean {
    return this.#members.isOn(nodeId) || this.dependsOnRoom() || (this.judge.isAnchored && !this.judge.hasHome);
  }

  /** Whether it may have anything to place. */
  dependsOnRoom(): boolean {
    const { judge } = this;
    const wants = ({ holder, done }: Instance): boolean =>
      holder ? judge.isOutdated(holder) || judge.isLeaving(holder) : !done;
    if (this.#staleNodeIds.size > 0) return true;
    this.#isWanting ??=
      judge.isOnTrial ||
      this.#tally.counts.outdated > 0 ||
      (judge.isAnchored && this.instances.some((instance) => judge.isUnmoored(instance))) ||
      this.countedAstir.some(wants);
    return this.#isWanting;
  }

  isCounted({ index }: Instance): boolean {
    return (this.#positions[index] ?? Number.POSITIVE_INFINITY) < this.counted.length;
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
    return this.astir.flatMap(({ canary, successor, holder, done }) => {
      const newest = done ?? canary ?? successor ?? holder;
      return newest?.role === 'canary' && isOnTarget(newest, this.#target) ? [newest] : [];
    });
  }

  standing(): Standing {
    this.#standing ??= this.#measure();
    return this.#standing;
  }

  #assess(index: number, allocations: readonly Allocation[]): Instance {
    const instance = assessInstance(this.#state, this.#target, this.judge, index, allocations);
    instance.rest = restOf(this.#state, this.#target, this.judge, instance);
    return instance;
  }

  #arrange(): void {
    const assessed = this.#assessed;
    const indexes = countedIndexes(this.#state, this.#target, this.judge, assessed.filter(Boolean));
    const others = assessed.filter(({ index }) => !indexes.has(index));
    this.#hasSurplus = others.some(isInUse);
    this.counted = [...indexes].sort((a, b) => a - b).map((index) => assessed[index] ?? emptyInstance(index));
    this.instances = [...this.counted, ...others.map(dismissed)];
    this.#positions = [];
    this.#tally = new RestTally();
    for (const [position, instance] of this.instances.entries()) {
      this.#positions[instance.index] = position;
      this.#tally.add(instance, 1);
    }
  }

  #replace(instance: Instance): void {
    const position = this.#positions[instance.index] ?? -1;
    const before = this.instances[position];
    assert(before, 'an index that has allocations has an instance');
    this.#tally.add(before, -1);
    this.#tally.add(instance, 1);
    this.instances[position] = instance;
    if (position < this.counted.length) this.counted[position] = instance;
  }

  #list(): void {
    const positionOf = ({ index }: Instance): number => this.#positions[index] ?? 0;
    this.astir = [...this.#tally.astir].sort((a, b) => positionOf(a) - positionOf(b));
    this.countedAstir = this.astir.filter((instance) => this.isCounted(instance));
    this.#standing = this.#isWanting = undefined;
  }

  /** Whether one of them could be updated in place, but for a `distinct_` constraint. */
  #mayCrowd(allocations: readonly Allocation[]): boolean {
    const isNewcomer = (each: Allocation): boolean =>
      isLive(each) && !isOnTarget(each, this.#target) && !this.judge.isOutdated(each);
    return this.#hasDistinctRule && allocations.some(isNewcomer);
  }

  #measure(): Standing {
    const target = this.#target;
    const { count, update } = target.group;
    const { current, outdated } = this.#tally.counts;
    const tally = { total: count, placed: current, healthy: current, unhealthy: 0, outdated, unjudged: 0 };
    let culprit: Allocation | undefined;
    let awaited: Allocation | undefined;
    for (const instance of this.astir) {
      const { holder, successor, canary } = instance;
      if (instance.done && target.group.mayComplete) {
        const share = Number(this.isCounted(instance));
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
