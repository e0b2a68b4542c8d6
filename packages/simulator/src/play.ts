import { setImmediate as nextTurn } from 'node:timers/promises';
import { shortfalls, unrest } from './checks/convergence.ts';
import { enter } from './edges/present.ts';
import type { Scenario } from './scenario/draw.ts';
import { Mender } from './scenario/mender.ts';
import { Simulation } from './simulation.ts';
import type { Depth, Trace, Violation } from './trace.ts';

const lookEveryMs = 4000;
/** Three times the longest backoff. */
const patienceMs = 15 * 60_000;

/** Runs a scenario to its end, or to the first broken invariant. Two runs must not overlap. */
export async function play(scenario: Scenario, depth: Depth): Promise<Trace> {
  const simulation = new Simulation(scenario, depth);
  const { trace } = simulation;
  const onStray = (error: unknown): void => trace.failWith(error, 'a promise or a timer');
  enter(simulation);
  process.on('unhandledRejection', onStray);
  try {
    await takeSteps(simulation, scenario);
    await converge(simulation);
    if (scenario.endsWithRestarts) await restartAll(simulation);
  } catch (error) {
    onStray(error);
  }
  // Node tells of unhandled rejections only between turns.
  await nextTurn();
  process.off('unhandledRejection', onStray);
  return trace;
}

async function takeSteps(simulation: Simulation, { nodes, memoryMiB, steps }: Scenario): Promise<void> {
  const { timeline, trace } = simulation;
  trace.tell(`start a server and ${nodes.join(', ')}, with room for ${memoryMiB / 64} tasks each`);
  simulation.server.start();
  for (const name of nodes) simulation.join(name);
  await timeline.pass(1000);
  for (const { kind, words, perform, pauseMs } of steps) {
    if (trace.violation) return;
    trace.tell(words);
    simulation.stepKind = kind;
    const result = perform(simulation);
    if (result === false) trace.tell('  to no effect');
    else if (result !== 'sent') trace.count(kind);
    await timeline.pass(pauseMs);
    simulation.checkNothingOverlooked();
  }
}

async function converge(simulation: Simulation): Promise<void> {
  const { timeline, trace, server, hosts } = simulation;
  await timeline.pass(Math.max(lookEveryMs, simulation.faultsEndAtMs - timeline.nowMs));
  trace.tell('no more faults');
  server.disk.nextFault = undefined;
  for (const machine of [server, ...hosts.values()]) machine.fuse = undefined;
  for (const { uplink } of hosts.values()) uplink.framesUntilLoss = Number.POSITIVE_INFINITY;
  await waitOut(simulation, unrest, () => {});
  const mender = new Mender(simulation);
  await waitOut(simulation, shortfalls, () => {
    mender.mendNodes();
    mender.mendJobs();
    mender.mendPool();
  });
  simulation.checkNothingOverlooked();
  if (!trace.violation) trace.outcome('converged', 'the cluster');
}

async function waitOut(
  simulation: Simulation,
  problems: (simulation: Simulation) => Iterable<Violation>,
  meanwhile: () => void,
): Promise<void> {
  const { timeline, trace } = simulation;
  const deadlineMs = timeline.nowMs + patienceMs + simulation.setBackMs;
  while (!trace.violation) {
    const [problem] = problems(simulation);
    if (!problem) return;
    if (timeline.nowMs > deadlineMs) return trace.fail(problem.invariant, problem.detail);
    meanwhile();
    await timeline.pass(lookEveryMs);
  }
}

async function restartAll(simulation: Simulation): Promise<void> {
  const { timeline, trace, server, hosts } = simulation;
  if (trace.violation) return;
  const starts = (): string =>
    [...hosts.values()]
      .flatMap(({ engine }) => engine.running().map((each) => `${each.ref.allocationId} ${each.starts}`))
      .join();
  const before = starts();
  trace.tell('restart the server and every agent');
  server.crash(40_000);
  for (const host of hosts.values()) host.crash(host.random.pick([100, 45_000]));
  await timeline.pass(110_000);
  trace.count('check: restarting everything');
  if (starts() !== before)
    trace.fail('a restart of the server or an agent restarts no container', `${before} became ${starts()}`);
}
