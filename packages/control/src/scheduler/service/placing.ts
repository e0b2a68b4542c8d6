import { type Blueprint, placeAllocation } from '../../rollout/allocations.ts';
import { forgetCompletion } from '../../rollout/completion.ts';
import { type Context, type Decision, firstOf, type Outlook } from '../../rollout/decision.ts';
import { limitsOf } from '../../rollout/limits.ts';
import { isOnTarget, type Target } from '../../rollout/target.ts';
import type { Change } from '../../state/changes.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { replacesInTurn } from '../data.ts';
import { hasVolumePerAllocation } from '../host-offers.ts';
import type { Census } from './census.ts';
import { type Choice, Chooser, type Situation } from './chooser.ts';
import { canaryFailureOf, failureOf } from './instance.ts';
import { spreadsOf } from './preference.ts';
import { closeFailure, historyAfter } from './reschedule.ts';
import { Victims } from './victims.ts';
import { canariesOf, migrationsOf, type Opening, updatesOf, vacanciesOf, type Want } from './wants.ts';

/** Places the most urgent kind of allocation that the group needs and some node has room for. */
export function placeInstances(outlook: Outlook, target: Target, context: Context): Decision {
  const { state } = outlook;
  const census = outlook.census(target);
  if (!census.dependsOnRoom()) return { changes: [] };
  const placer = new Placer(state, census, target, context);
  const placeAll = ({ wants, opening }: { wants: readonly Want[]; opening?: Opening }): Decision =>
    firstOf([() => placer.placeWants(wants), () => placer.fillOpening(opening)]);
  return firstOf([
    () => placeAll(canariesOf(census, target)),
    () => placer.placeWants(vacanciesOf(state, census, target)),
    () => placer.placeWants(migrationsOf(state, census, target)),
    () => placeAll(updatesOf(census, target)),
  ]);
}

/** How the nodes look to allocations of this kind. */
export function situationOf(census: Census, target: Target, purpose: Want['purpose'], blueprint: Blueprint): Situation {
  const { judge } = census;
  const { prospects } = census;
  const staying: Allocation[] = [];
  for (const instance of census.instances) {
    const { holder, successor, canary, rest } = instance;
    if (rest && holder) {
      if (rest === 'current' || blueprint !== target) staying.push(holder);
      continue;
    }
    const newest =
      (blueprint === target ? canary : undefined) ??
      successor ??
      holder ??
      (census.isWaitingForNode(instance) ? instance.absent[0] : undefined);
    if (newest && !judge.isLeaving(newest) && (blueprint !== target || !judge.isOutdated(newest))) staying.push(newest);
  }
  const among = judge.nodesFor(blueprint);
  const emptying = new Set(census.stopping.map(({ nodeId }) => nodeId));
  const replaces = purpose === 'update' || (purpose === 'canary' && replacesInTurn(target.group));
  if (!replaces) return { prospects, staying, among, takeover: 'never', willFree: ({ id }) => emptying.has(id) };
  const { surge, unavailable } = limitsOf(target.group, target.group.count);
  // With instances missing, a replacement that starts beside the old one costs no availability that is not there.
  const isShort = !replacesInTurn(target.group) && census.countedAstir.some(({ holder }) => !holder);
  const isMoving = emptying.size > 0 || census.astir.some(({ successor }) => successor);
  return {
    prospects,
    staying,
    among,
    takeover: unavailable === 0 ? 'never' : surge === 0 && !isShort ? 'preferred' : 'if-full',
    willFree: () => isMoving,
  };
}

class Placer {
  readonly #state: State;
  readonly #census: Census;
  readonly #target: Target;
  readonly #context: Context;

  constructor(state: State, census: Census, target: Target, context: Context) {
    this.#state = state;
    this.#census = census;
    this.#target = target;
    this.#context = context;
  }

  /** One version at a time, since each sees the nodes in its own way. */
  placeWants(wants: readonly Want[]): Decision {
    const { nowMs } = this.#context;
    const due = wants.filter(({ atMs }) => atMs <= nowMs);
    const atMs = wants.reduce(
      (soonest, want) => (want.atMs > nowMs ? Math.min(soonest, want.atMs) : soonest),
      Number.POSITIVE_INFINITY,
    );
    const wakes = Number.isFinite(atMs) ? [{ jobKey: this.#target.version.jobKey, scope: 'none', atMs }] : [];
    for (const version of new Set(due.map(({ blueprint }) => blueprint.version))) {
      const changes = this.#placeAlike(due.filter(({ blueprint }) => blueprint.version === version));
      if (changes.length > 0) return { changes };
    }
    return { changes: [], wakes };
  }

  fillOpening(opening: Opening | undefined): Decision {
    if (!opening || opening.count <= 0) return { changes: [] };
    const target = this.#target;
    const { purpose } = opening;
    const victims = new Victims(this.#state, opening.instances);
    const situation = situationOf(this.#census, target, purpose, target);
    const changes: Change[] = [];
    const chooser = new Chooser(this.#state, target, {
      ...situation,
      victimAmong: (allocations) => victims.among(allocations)?.holder,
      willFree: (node) => situation.willFree(node) || (purpose === 'update' && changes.length > 0),
    });
    for (let placed = 0; placed < opening.count; placed++) {
      const choice = chooser.choose();
      const instance = choice && victims.take(choice, chooser.preference);
      if (!choice || !instance) break;
      changes.push(...this.#place(chooser, choice, { instance, purpose, blueprint: target, atMs: 0 }));
    }
    return { changes };
  }

  #placeAlike(wants: readonly Want[]): Change[] {
    const [first] = wants;
    if (!first) return [];
    const failures = new Map(
      wants.flatMap(({ failure }) => (failure ? [[failure.nodeId, failure.attempt + 1] as const] : [])),
    );
    const situation = situationOf(this.#census, this.#target, first.purpose, first.blueprint);
    const chooser = new Chooser(this.#state, first.blueprint, { ...situation, failures });
    const changes: Change[] = [];
    for (const want of wants) {
      const choice = chooseNode(chooser, want);
      if (choice) changes.push(...this.#place(chooser, choice, want));
    }
    return changes;
  }

  #place(chooser: Chooser, choice: Choice, { instance, purpose, blueprint, failure }: Want): Change[] {
    const target = this.#target;
    const { nowMs, newId } = this.#context;
    const id = newId();
    const isBeside = purpose === 'canary' && !replacesInTurn(target.group);
    const retriesCanary =
      purpose === 'vacancy' &&
      failure?.role === 'canary' &&
      isOnTarget(failure, target) &&
      this.#census.judge.isOnTrial;
    const ended = isBeside ? canaryFailureOf(instance, target) : failureOf(instance);
    const isSpread = blueprint === target && spreadsOf(target.version.job, target.group).length > 0;
    const placed = placeAllocation(
      {
        id,
        version: blueprint.version,
        group: blueprint.group,
        nodeId: choice.node.id,
        index: instance.index,
        seat: choice.seatOf?.seat ?? id,
        ports: chooser.claim(choice, id),
        previousId: (ended ?? instance.holder ?? instance.absent[0] ?? instance.last)?.id,
        attempt: 0,
        deploymentId: blueprint === target ? target.deployment?.id : undefined,
        role: purpose === 'canary' || retriesCanary ? 'canary' : 'regular',
        holdsTurn: true,
      },
      nowMs,
      {
        ...(failure && historyAfter(failure, blueprint.group, nowMs)),
        ...(isBeside && { isBeside }),
        ...(choice.passedOver && isSpread && { isMakeshift: true }),
        ...(purpose === 'migration' && { isMigration: true }),
        ...(purpose === 'vacancy' && instance.absent.length > 0 && { isStandIn: true }),
      },
    );
    const replaced = instance.failures.filter((each) => each === ended || (!isBeside && !isOnTarget(each, target)));
    const spent = instance.spent ? [forgetCompletion(instance.spent, nowMs)] : [];
    return [placed, ...spent, ...replaced.map((each) => closeFailure(each, nowMs))];
  }
}

function chooseNode(
  chooser: Chooser,
  { instance: { dataNodeId, holder, index }, blueprint }: Want,
): Choice | undefined {
  if (dataNodeId !== undefined) return chooser.chooseAt(dataNodeId, holder);
  return hasVolumePerAllocation(blueprint.group) ? chooser.chooseFor(index, holder) : chooser.choose(holder);
}
