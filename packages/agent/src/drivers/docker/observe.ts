import type Docker from 'dockerode';
import type { Observation } from '../driver.ts';

export type Container = Docker.ContainerInspectInfo;

const healthStatuses: Readonly<Record<string, 'pending' | 'passing' | 'failing'>> = {
  starting: 'pending',
  healthy: 'passing',
  unhealthy: 'failing',
};
const longestHealthOutput = 1024;

/** `holder` is the container whose network this one is in. */
export function observe(container: Container, wasInterrupted: boolean, holder = container): Observation {
  const { State } = container;
  const { NetworkSettings } = holder;
  const startedAtMs = timeOf(State.StartedAt);
  if (State.Running) {
    const status = healthStatuses[State.Health?.Status ?? ''];
    const output = State.Health?.Log?.at(-1)?.Output.trim().slice(0, longestHealthOutput) ?? '';
    const address = Object.values(NetworkSettings.Networks ?? {}).find((network) => network.IPAddress)?.IPAddress;
    return { state: 'running', startedAtMs, health: status && { status, output }, address };
  }
  if (startedAtMs === 0) return { state: 'created' };
  const finishedAtMs = timeOf(State.FinishedAt);
  return {
    state: 'exited',
    startedAtMs,
    finishedAtMs,
    exitCode: State.ExitCode,
    isOutOfMemory: State.OOMKilled,
    wasInterrupted,
  };
}

/** An engine that died uncleanly settles its old containers as it starts, and gives them one of these codes. */
const restoreExitCodes = [137, 255];
const restoreMs = 60_000;

/**
 * Judges an exit that nobody saw happen under the present engine. A task may answer a shutdown's signal with any exit
 * code, so every exit before the engine's start counts: a crash that is taken for one costs only a free restart.
 */
export function endedWithEngine({ State }: Container, engineStartedAtMs: number): boolean {
  const startedAtMs = timeOf(State.StartedAt);
  const finishedAtMs = timeOf(State.FinishedAt);
  if (State.OOMKilled) return false;
  if (finishedAtMs <= engineStartedAtMs) return true;
  // A board with no clock of its own boots into the past, so that the exit seems to come before the start.
  const predatesEngine = startedAtMs < engineStartedAtMs || finishedAtMs < startedAtMs;
  return predatesEngine && restoreExitCodes.includes(State.ExitCode) && finishedAtMs <= engineStartedAtMs + restoreMs;
}

/** Docker writes "never" as the year 1. */
function timeOf(text: string): number {
  return Math.max(0, Date.parse(text) || 0);
}
