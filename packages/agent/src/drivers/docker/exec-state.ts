import { backoffMs, type Clock, sleep } from '@roost/shared/clock';
import type { Engine } from './engine.ts';

export interface ExecState {
  readonly Running: boolean;
  readonly ExitCode: number | null;
  readonly Pid: number;
}

/** A command's output may end before the engine has recorded its exit. */
export async function awaitExitCode(
  engine: Engine,
  execId: string,
  clock: Clock,
  signal: AbortSignal,
): Promise<number> {
  for (let attempt = 0; ; attempt++) {
    const { Running, ExitCode } = await engine.call<ExecState>({ path: `/exec/${execId}/json` }, signal);
    if (!Running && ExitCode !== null) return ExitCode;
    await sleep(clock, backoffMs(attempt, 10, 500), signal);
  }
}
