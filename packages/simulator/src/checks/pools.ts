import type { Applied } from '@roost/control/state/changes';
import type { Node } from '@roost/control/state/records';
import type { State } from '@roost/control/state/state';
import type { Host } from '../machines/host.ts';
import type { Trace } from '../trace.ts';

/** Who may begin an update. The count is made afresh, and not taken from the pool's roster. */
export function checkPoolTurns(state: State, changes: readonly Applied[], trace: Trace): void {
  const pool = state.table('pools').get('default');
  const target = state.table('poolCourses').get('default')?.targetHash;
  for (const { table, before, value } of changes) {
    if (table !== 'nodes' || value?.update?.step === undefined || before?.update) continue;
    const nodes = [...state.table('nodes').values()].filter(({ skippedHash }) => skippedHash !== target);
    const isOut = (node: Node): boolean =>
      node.update !== undefined || node.status === 'down' || node.drain?.status === 'draining';
    const out = nodes.filter(isOut).map(({ name }) => name);
    if (out.length > (pool?.maxUnavailable.amount ?? 1))
      trace.fail('a pool keeps to max_unavailable', `${value.name} began, which leaves ${out.join(', ')} unavailable`);
    if (pool?.isPaused || nodes.some(({ update }) => update?.failure))
      trace.fail('a pool that is paused or halted starts no node', `${value.name} began`);
  }
}

/** An agent is really changing its host. */
export function checkHostChange(state: State, host: Host, what: string, trace: Trace): void {
  const node = state.node(host.nodeId);
  // An operator who skips a silent node takes the risk that its agent is still at work.
  if (node?.skippedHash !== undefined) return;
  const running = host.engine.running().map(({ launch }) => launch.owner.jobId);
  if (!node?.update) trace.fail('a host changes only in its turn', `${host.name} ${what}`);
  else if (running.length > 0)
    trace.fail('a host is drained before it changes', `${host.name} ${what} under ${running.join(', ')}`);
}
