import type { Pool } from '@roost/shared/pool';
import { isSameData } from '@roost/shared/same-data';
import { type Change, type Draft, remove } from '../state/changes.ts';
import type { State } from '../state/state.ts';
import { contentOf } from './lookup.ts';
import type { PoolCourse, Program, Rendering } from './records.ts';
import { configsOf, emptyHash, hashOf, render } from './render.ts';
import { hostHashOf, targetOf } from './target.ts';

const keptRenderings = 10;

/** Makes what the pool's host configs come to its target, if that is news. So a rollback lasts until they change. */
export function renderCourse(state: State, pool: Pool, nowMs: number): Change[] {
  const known = state.table('poolCourses').get(pool.name);
  const course = courseFor(state, pool, nowMs);
  const configs = configsOf(pool, state.table('hostConfigs').values());
  const content = render(configs, course.serial);
  const rendering = { hash: hashOf(content), sources: configs.map(({ name }) => name), createdAtMs: nowMs };
  const { hash } = rendering;
  if (course.history[0] && hash === hostHashOf(course.history[0])) {
    const isUnused = !state.table('pools').has(pool.name) && state.rosters.of(pool.name).members.size === 0;
    return known || isUnused ? [] : [putCourse(pool.name, course)];
  }
  return [
    ...(contentOf(state, hash) ? [] : [{ table: 'hostContents', key: hash, value: { content } } as const]),
    // The target's program, so that new host configs do not bring back a version that was rolled back.
    putCourse(pool.name, aimAt(course, withProgram(rendering, targetOf(course).program))),
  ];
}

export function courseFor(state: State, pool: Pool, nowMs: number): Draft<PoolCourse> {
  return state.table('poolCourses').get(pool.name) ?? firstCourse(state, pool, nowMs);
}

export function aimAt(course: Draft<PoolCourse>, rendering: Rendering): Draft<PoolCourse> {
  const { hash } = rendering;
  const history = [rendering, ...course.history.filter((each) => each.hash !== hash)].slice(0, keptRenderings);
  return { ...course, history, targetHash: hash, updatedSinceMs: undefined };
}

export function withProgram(ofHosts: Rendering, program: Program | undefined): Rendering {
  if (!program) return ofHosts;
  const upgrade = { program, hostHash: ofHosts.hash };
  return { ...ofHosts, hash: hashOf(upgrade), upgrade };
}

/** Notes when the pool has reached its target, from which the soak time counts, and when it no longer has. */
export function noteProgress(state: State, name: string, nowMs: number): Change[] {
  const course = state.table('poolCourses').get(name);
  if (!course) return [];
  const isUpdated = state.rosters.of(name).unfinished.size === 0;
  const { reachedHash, updatedSinceMs, targetHash } = course;
  const progress = isUpdated
    ? { reachedHash: targetHash, updatedSinceMs: updatedSinceMs ?? nowMs }
    : { reachedHash, updatedSinceMs: undefined };
  return isSameData(progress, { reachedHash, updatedSinceMs }) ? [] : [putCourse(name, { ...course, ...progress })];
}

export function collectContents(state: State): Change[] {
  const courses = [...state.table('poolCourses').values()];
  const remembered = new Set(courses.flatMap(({ history }) => history.map(hostHashOf)));
  const unused = [...state.table('hostContents').keys()].filter(
    (hash) => !remembered.has(hash) && !state.rosters.isHeld(hash),
  );
  return unused.map((hash) => remove('hostContents', hash));
}

export function putCourse(name: string, value: Draft<PoolCourse>): Change {
  return { table: 'poolCourses', key: name, value };
}

/** It starts with its parent's serial, so that nodes which move to a pool with the same configs are updated already. */
function firstCourse(state: State, { parent }: Pool, nowMs: number): Draft<PoolCourse> {
  return {
    createdAtMs: nowMs,
    serial: state.table('poolCourses').get(parent)?.serial ?? 0,
    history: [{ hash: emptyHash, sources: [], createdAtMs: nowMs }],
    targetHash: emptyHash,
    reachedHash: emptyHash,
    durationsMs: [],
  };
}
