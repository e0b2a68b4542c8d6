import { isLive } from '@roost/control/state/lifecycle';
import type { State } from '@roost/control/state/state';
import { checkHost } from '@roost/control/testing/invariants';
import type { Assignment } from '@roost/shared/allocation';
import type { DesiredSet } from '@roost/shared/protocol';
import type { Container } from '../machines/engine.ts';
import type { Host } from '../machines/host.ts';
import type { Trace } from '../trace.ts';

/** Holds each start and stop of a container against the server's durable records. */
export class ContainerChecks {
  /** The last that was sent, by allocation. */
  readonly assignments = new Map<string, Assignment>();
  readonly #toldToRun = new Set<string>();
  readonly #state: State;
  readonly #trace: Trace;

  constructor(state: State, trace: Trace) {
    this.#state = state;
    this.#trace = trace;
  }

  onDesiredSet(host: Host, { stamp, assignments }: DesiredSet): void {
    if (stamp.index > this.#state.index)
      this.#trace.fail('nothing is sent before it is durable', `${host.name} was sent index ${stamp.index}`);
    for (const assignment of assignments) {
      this.assignments.set(assignment.id, assignment);
      if (assignment.intent === 'run') this.#toldToRun.add(assignment.id);
    }
  }

  onStart(host: Host, { ref }: Container, hadCompleted: boolean): void {
    const trace = this.#trace;
    const subject = `${ref.allocationId.slice(0, 8)} on ${host.name}`;
    if (!this.#toldToRun.has(ref.allocationId)) trace.fail('a container starts only when the server says so', subject);
    if (hadCompleted) trace.fail('work that has completed does not run again', subject);
    const running = host.engine.running().flatMap((each) => this.assignments.get(each.ref.allocationId) ?? []);
    const agent = { running: () => running.map((assignment) => ({ assignment })) };
    trace.check(host.name, () => checkHost(agent, host.facts.total.memoryMiB));
  }

  onStop(host: Host, { ref }: Container): void {
    const allocation = this.#state.table('allocations').get(ref.allocationId);
    // One that is recorded as failed is over too, even if its agent has revived it while it was cut off.
    if (!allocation || !isLive(allocation)) return;
    this.#trace.fail(
      'a container stops only when the server says so',
      `${ref.allocationId.slice(0, 8)} on ${host.name}`,
    );
  }
}
