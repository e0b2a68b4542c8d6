import { isSameData } from '@roost/shared/same-data';
import { type Context, type Decision, firstOf, type Outlook, type Scope } from '../rollout/decision.ts';
import { type Applied, type Change, remove } from '../state/changes.ts';
import type { State } from '../state/state.ts';
import { collectContents, noteProgress, renderCourse } from './courses.ts';
import { findPool, poolNames } from './lookup.ts';
import { poolOf } from './member.ts';
import { regroupNodes } from './membership.ts';
import { startNodes } from './starts.ts';
import { advanceUpdate } from './steps.ts';

/** Takes the place of a job's key in a wake or a revisit that is about pools. */
export const poolsKey = 'pools';

/** Besides nodes' ids, a scope has pools' names after this prefix, and the two words below. */
const poolPrefix = 'pool ';
const everyPool = 'every pool';
const rendering = 'rendering';
/** Timers do not reach much further than three weeks. */
const longestSleepMs = 86_400_000;

/** The next changes that bring hosts closer to their pools' configs. Ask again until there are none. */
export function reconcilePools(outlook: Outlook, scope: Scope, context: Context): Decision {
  const { state } = outlook;
  const { nowMs } = context;
  const has = (word: string): boolean => scope === 'all' || scope.has(word);
  const words = scope === 'all' ? [...state.rosters.busy].map(({ id }) => id) : [...scope];
  const names =
    has(everyPool) || has(rendering)
      ? [...new Set([...poolNames(state), ...state.table('poolCourses').keys()])]
      : words.flatMap((word) => (word.startsWith(poolPrefix) ? [word.slice(poolPrefix.length)] : []));
  const decisionOf = (outcome: Change[] | number, about: string): Decision => {
    if (typeof outcome !== 'number') return { changes: outcome };
    return {
      changes: [],
      wakes: [{ jobKey: poolsKey, scope: about, atMs: Math.min(outcome, nowMs + longestSleepMs) }],
    };
  };
  const renderPool = (name: string): Change[] => {
    const [pool, hasCourse] = [findPool(state, name), state.table('poolCourses').has(name)];
    if (!pool) return hasCourse ? [remove('poolCourses', name)] : [];
    return has(rendering) || !hasCourse ? renderCourse(state, pool, nowMs) : [];
  };
  const advance = (nodeId: string): Decision => {
    const node = state.node(nodeId);
    return decisionOf(
      node?.update && !node.update.failure ? advanceUpdate(outlook, node, node.update, context) : [],
      nodeId,
    );
  };
  const start = (name: string): Decision => {
    const pool = findPool(state, name);
    return decisionOf(pool ? startNodes(outlook, pool, context) : [], poolPrefix + name);
  };
  // Every pool has its new target before any starts, so that none overtakes a pool that it comes after.
  return firstOf([
    () => ({ changes: scope === 'all' ? regroupNodes(state) : [] }),
    () => ({ changes: names.flatMap(renderPool) }),
    ...words.map((word) => () => advance(word)),
    () => ({ changes: names.flatMap((name) => noteProgress(state, name, nowMs)) }),
    ...names.map((name) => () => start(name)),
    () => ({ changes: has(everyPool) ? collectContents(state) : [] }),
  ]);
}

/** What `reconcilePools` must look at after a change. */
export function poolScopesOf(state: State, change: Applied): string[] {
  switch (change.table) {
    case 'nodes': {
      const pools = [change.before, change.value].flatMap((node) => (node ? [poolPrefix + poolOf(node)] : []));
      return change.value?.update ? [...pools, change.key] : pools;
    }
    case 'allocations': {
      const nodeId = (change.value ?? change.before)?.nodeId ?? '';
      return state.node(nodeId)?.update ? [nodeId] : [];
    }
    case 'pools': {
      const { before, value } = change;
      const terms = [before, value].map((pool) => pool && [pool.nodeSelector, pool.parent, pool.stepTimeoutMs]);
      return [isSameData(terms[0], terms[1]) ? rendering : 'all'];
    }
    case 'hostConfigs':
      return [rendering];
    case 'poolCourses':
      return change.before?.serial === change.value?.serial ? [everyPool] : [everyPool, rendering];
    default:
      return [];
  }
}
