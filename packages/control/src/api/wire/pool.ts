import { formatDuration } from '@roost/shared/duration';
import { defaultPool, type Pool } from '@roost/shared/pool';
import type {
  WireHostConfig,
  WireNodePool,
  WirePoolNode,
  WirePoolPlan,
  WirePoolProgress,
  WirePoolStatus,
} from '@roost/shared/wire/pool';
import type { Caller } from '../../access/caller.ts';
import type { ObservedServer } from '../../autopilot/observe.ts';
import type { diffContents } from '../../pools/diff.ts';
import { atOnceIn, medianMsOf, type Note } from '../../pools/holds.ts';
import { allPools, contentOf } from '../../pools/lookup.ts';
import { hashOn, isCordoned, poolOf } from '../../pools/member.ts';
import type { HostConfigRecord } from '../../pools/records.ts';
import { configSelectorOf, configsOf, emptyHash, renderedName } from '../../pools/render.ts';
import { describeSelector } from '../../pools/selector.ts';
import { type NodeStanding, type PoolStanding, standingOf } from '../../pools/status.ts';
import { hasReached, renderedOn, versionDue } from '../../pools/target.ts';
import { spanAt, windowsNeeded } from '../../pools/windows.ts';
import type { Node } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { World } from '../../world.ts';

/** All that a pool's status is worked out from. */
export interface Scene {
  readonly world: World;
  readonly servers: readonly ObservedServer[];
  readonly nowMs: number;
  readonly caller: Caller;
}

export const poolOfAll: Pool = { ...defaultPool('all'), description: 'Every node, whatever its pool.' };
const guessedPerNodeMs = 10 * 60_000;

export function wirePool(scene: Scene, pool: Pool, standing = standingIn(scene, pool)): WireNodePool {
  const { state } = scene.world;
  const course = state.table('poolCourses').get(pool === poolOfAll ? 'default' : pool.name);
  const stamps = state.table('pools').get(pool.name) ?? { createIndex: 1, modifyIndex: 1 };
  const { amount, unit } = pool.maxUnavailable;
  return {
    Name: pool.name,
    Description: pool.description,
    Meta: pool.meta ?? {},
    CreateIndex: stamps.createIndex,
    ModifyIndex: stamps.modifyIndex,
    Parent: pool.parent,
    NodeSelector: pool.nodeSelector ? describeSelector(pool.nodeSelector) : '',
    ConfigSelector: pool === poolOfAll ? '' : describeSelector(configSelectorOf(pool)),
    MaxUnavailable: `${amount}${unit === 'percent' ? '%' : ''}`,
    Paused: pool.isPaused ?? false,
    AllowDowntime: pool.allowsDowntime,
    Windows: pool.windows.map((each) => ({
      Cron: each.cron,
      Duration: formatDuration(each.durationMs),
      TimeZone: each.timeZone,
    })),
    After: pool.after,
    Soak: formatDuration(pool.soakMs),
    StepTimeout: formatDuration(pool.stepTimeoutMs),
    CreateTimeMs: course?.createdAtMs ?? scene.nowMs,
    Status: wireStatus(scene, pool, standing),
  };
}

export function wireProgress(scene: Scene, pool: Pool): WirePoolProgress {
  const standing = standingIn(scene, pool);
  const history = scene.world.state.table('poolCourses').get(pool.name)?.history ?? [];
  return {
    Pool: wirePool(scene, pool, standing),
    Nodes: standing.nodes.map((each) => wirePoolNode(scene, each)),
    History: history.map((each) => ({
      Name: renderedName(pool.name, each.hash),
      Sources: each.sources,
      Version: each.upgrade?.program.version ?? '',
      CreateTimeMs: each.createdAtMs,
    })),
  };
}

/** Nothing for a pool that has no nodes to update. */
export function wirePoolPlan(scene: Scene, pool: Pool, diff: typeof diffContents): WirePoolPlan | undefined {
  const { state } = scene.world;
  const { target } = state.rosters.of(pool.name);
  const standing = standingIn(scene, pool);
  const due = standing.nodes.filter((each) => !hasReached(each.node, target) && each.state !== 'skipped');
  const wanted = contentOf(state, target.hostHash);
  if (due.length === 0 || !wanted) return undefined;
  const alike = new Map<string, { node: Node; upgrade: string; NodeCount: number }>();
  for (const { node } of due) {
    const version = versionDue(node, target);
    const upgrade = version ? `--- Roost\n+++ Roost\n@@ -1,1 +1,1 @@\n-${node.agentVersion}\n+${version}\n` : '';
    const key = hashOn(node) + upgrade;
    alike.set(key, { node, upgrade, NodeCount: (alike.get(key)?.NodeCount ?? 0) + 1 });
  }
  const medianMs = medianMsOf(state, pool);
  const work = { nodes: due.length, atOnce: atOnceIn(state, pool), perNodeMs: medianMs ?? guessedPerNodeMs };
  // A mere guess holds no node back, so each window takes at least one turn.
  const guess = { ...work, perNodeMs: Math.min(work.perNodeMs, ...pool.windows.map(({ durationMs }) => durationMs)) };
  return {
    Pool: pool.name,
    Changes: [...alike.values()].map(({ node, upgrade, NodeCount }) => {
      const content = contentOf(state, hashOn(node));
      const hosts = content ? diff(content, wanted) : '(not shown: it is not known what these nodes have)\n';
      return { From: configOn(state, node), NodeCount, Diff: upgrade + hosts };
    }),
    To: renderedName(pool.name, target.hash),
    Nodes: due.map((each) => wirePoolNode(scene, each)),
    AtOnce: work.atOnce,
    TimePerNodeMs: work.perNodeMs,
    IsMeasured: medianMs !== undefined,
    WindowsNeeded:
      pool.windows.length > 0 ? windowsNeeded(pool.windows, medianMs === undefined ? guess : work, scene.nowMs) : null,
    Notes: standing.notes.map(wireNote),
  };
}

export function wireHostConfig(state: State, config: HostConfigRecord): WireHostConfig {
  return {
    Name: config.name,
    Labels: config.labels,
    Pools: allPools(state).flatMap((pool) => (configsOf(pool, [config]).length > 0 ? [pool.name] : [])),
    Files: config.files.map(({ path }) => path),
    Units: config.units.map(({ name }) => name),
    Reboot: config.reboot,
    CreateTimeMs: config.createdAtMs,
  };
}

/** What holds a node up is often a job, which may be in any namespace. */
function standingIn({ world, servers, nowMs, caller }: Scene, pool: Pool): PoolStanding {
  const standing = standingOf(world, pool, servers, nowMs);
  if (caller.may('read', '*')) return standing;
  const note = { message: 'Its notes take a token for all namespaces.', needsOperator: false };
  const nodes = standing.nodes.map(({ node, state }) => ({ node, state }));
  return { ...standing, nodes, notes: standing.notes.length > 0 ? [note] : [] };
}

function wireStatus({ world: { state }, nowMs }: Scene, pool: Pool, standing: PoolStanding): WirePoolStatus {
  const { members, unfinished, degraded, target } = state.rosters.of(pool.name);
  const updated = [...members].filter((node) => hasReached(node, target) && !node.program?.isOnTrial);
  const span = spanAt(pool.windows, nowMs);
  return {
    Config: renderedName(pool.name, state.table('poolCourses').get(pool.name)?.reachedHash ?? emptyHash),
    TargetConfig: renderedName(pool.name, target.hash),
    TargetVersion: target.program?.version ?? '',
    Updated: unfinished.size === 0,
    Updating: standing.isUpdating,
    Degraded: degraded.size > 0,
    MachineCount: members.size,
    ReadyMachineCount: updated.filter((node) => node.status === 'ready' && node.isEligible && !isCordoned(node)).length,
    UpdatedMachineCount: updated.length,
    DegradedMachineCount: degraded.size,
    Window: span ? { OpensAtMs: span.opensAtMs, ClosesAtMs: span.closesAtMs } : null,
    Notes: standing.notes.map(wireNote),
  };
}

/** A command's output may quote the files of a host config, which only an operator may see. */
function wirePoolNode({ caller, world }: Scene, { node, state, reason }: NodeStanding): WirePoolNode {
  return {
    ID: node.id,
    Name: node.name,
    Datacenter: node.datacenter,
    Config: configOn(world.state, node),
    Version: node.agentVersion,
    State: state,
    Step: node.update?.step ?? '',
    SinceMs: node.update?.stepSinceMs ?? 0,
    Reason: reason ?? '',
    Output: caller.may('operator') ? (node.update?.failure?.output ?? node.update?.output ?? '') : '',
  };
}

function configOn(state: State, node: Node): string {
  return renderedName(poolOf(node), renderedOn(node, state.table('poolCourses').get(poolOf(node))));
}

function wireNote({ message, hint, needsOperator }: Note): WirePoolStatus['Notes'][number] {
  return { Message: message, Hint: hint ?? '', NeedsOperator: needsOperator ?? false };
}
