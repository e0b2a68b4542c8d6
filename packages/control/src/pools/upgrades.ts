import { RoostError } from '@roost/shared/errors';
import { compareVersions, type UpgradeOrder } from '@roost/shared/upgrade';
import { putNode } from '../state/changes.ts';
import type { Node } from '../state/records.ts';
import type { Transaction } from '../transaction.ts';
import { aimAt, courseFor, putCourse, withProgram } from './courses.ts';
import { requirePool } from './lookup.ts';
import type { HostUpdate, Program, Rendering } from './records.ts';
import { hostHashOf, targetOf } from './target.ts';

/** Beside the trial itself: for the download, and for the start of the version that is kept. */
const allowanceMs = 90_000;

/** Gives the pool's rendered config this program, which is the server's own. */
export function upgradePool(transaction: Transaction, name: string, program: Program): void {
  const { state, context } = transaction;
  const refuse = (clause: string, hint: string): RoostError =>
    new RoostError('conflict', `Cannot upgrade the pool "${name}" to Roost ${program.version}: ${clause}.`, { hint });
  const pool = requirePool(state, name);
  const other = context.servers?.().find(({ version }) => version !== program.version);
  if (other) throw refuse(`the server ${other.name} runs ${other.version}`, 'Bring all servers to one version first.');
  const course = courseFor(state, pool, context.nowMs);
  const { hostHash, program: asked, hash } = targetOf(course);
  if (asked && compareVersions(asked.version, program.version) > 0)
    throw refuse(`it has been given ${asked.version}, which is newer`, `To go back: roost pool rollback ${name}`);
  const [latest] = course.history;
  if (!latest || hostHashOf(latest) !== hostHash)
    throw refuse('its host configs are rolled back', `Correct them, or apply them again: roost pool rerun ${name}`);
  const rendering = withProgram({ hash: hostHash, sources: latest.sources, createdAtMs: context.nowMs }, program);
  if (rendering.hash === hash) return;
  // For a rollback, "the one before" must be what the nodes have, and not a version that failed or was taken back.
  const before = hash === latest.hash ? course.reachedHash : hash;
  const rankOf = (each: Rendering): number => (each.hash === before && hostHashOf(each) === hostHash ? 0 : 1);
  const history = course.history.toSorted((a, b) => rankOf(a) - rankOf(b));
  transaction.apply([putCourse(name, aimAt({ ...course, history }, rendering))]);
  const fallenBack = [...state.rosters.of(name).degraded].filter(({ update }) => update?.upgrade);
  transaction.apply(fallenBack.map((node) => putNode({ ...node, update: undefined })));
}

export function upgradeOrderFor(node: Node | undefined): UpgradeOrder | undefined {
  const update = node?.update;
  return update?.upgrade && !update.failure ? { attemptId: update.attemptId, ...update.upgrade } : undefined;
}

/** The node once its upgrade has ended, by what its agent says of itself. */
export function afterUpgrade(node: Node, update: HostUpdate): Node | undefined {
  const { failure, isOnTrial } = node.program ?? {};
  if (isOnTrial) return undefined;
  if (node.agentVersion === update.upgrade?.version) return { ...node, update: undefined };
  if (failure?.attemptId !== update.attemptId) return undefined;
  const reason = `${failure.reason}, so it runs ${node.agentVersion} as before`;
  return { ...node, update: { ...update, failure: { reason, output: failure.output } } };
}

/** A new agent that never connects must not cost the node its work before the previous one is back. */
export function mayBeSilent(node: Node | undefined, nowMs: number): boolean {
  if (!node?.update || !upgradeOrderFor(node)) return false;
  return nowMs < node.update.stepSinceMs + (node.program?.trialMs ?? 0) + allowanceMs;
}
