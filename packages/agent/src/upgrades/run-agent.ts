import { existsSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { roostVersion } from '@roost/shared/version';
import type { AgentSettings } from '../settings.ts';
import { beatForJudge, isOnTrial, type LoadedProgram, lineageOf, trialTimesOf, type UpgradeLink } from './contract.ts';
import type { Candidate, Upgrader } from './upgrader.ts';

/**
 * Runs the agent until it is stopped, in the version that its pool has chosen, and returns the exit code. Another
 * version runs in this same process, so that a service manager or a shell sees no change.
 */
export async function runAgent(settings: AgentSettings, log: Logger, stopSignal: Promise<void>): Promise<number> {
  const { installed, stopped, hasHandedOver } = lineageOf(stopSignal);
  const open = async (): Promise<Upgrader> => (await import('./upgrader.ts')).Upgrader.open(settings, installed, log);
  let opening = !isOnTrial() && existsSync(path.join(settings.dataDir, 'programs.json')) ? open() : undefined;
  let upgrader = await opening;
  const chosen = hasHandedOver ? undefined : await upgrader?.loadChosen();
  if (chosen) return handOver(chosen, stopped);
  await upgrader?.recover();

  const { startAgent } = await import('../agent.ts');
  const { reconnectMs, stayUpMs } = trialTimesOf(settings);
  let isStopped = false;
  void stopped.then(() => (isStopped = true));
  let link: UpgradeLink | undefined;
  const dismissed = isOnTrial() ? beatForJudge(() => link?.server() !== undefined) : stopped;
  while (!isStopped) {
    let onReady!: (candidate: Candidate) => void;
    const ready = new Promise<Candidate>((resolve) => (onReady = resolve));
    const agent = await startAgent(settings, log, {
      attach: (given) => (link = given),
      facts: () => ({
        keptVersions: [],
        isOnTrial: isOnTrial(),
        trialMs: reconnectMs + stayUpMs,
        ...upgrader?.facts(),
      }),
      async follow(given): Promise<void> {
        if (isOnTrial()) return;
        // An order for this very version asks for nothing, but it still ends the download of another.
        const order = given?.version === roostVersion ? undefined : given;
        if (order) opening ??= open();
        upgrader = await opening?.catch((error: unknown) => {
          log.error(`Cannot follow the order to upgrade: ${messageOf(error)}`);
          opening = undefined;
          return undefined;
        });
        if (link) upgrader?.follow(order, link, onReady);
      },
    });
    const candidate = await Promise.race([stopped, dismissed, agent.failed, ready]).finally(() => agent.close());
    upgrader?.stopFetching();
    if (!candidate) break;
    const passed = await upgrader?.try(candidate, stopped);
    // The unit that `roost install` writes starts a fresh process, whose memory holds nothing of this version.
    if (passed) return isStopped || process.env.ROOST_SERVICE ? 0 : handOver(passed, stopped);
  }
  return 0;
}

async function handOver(program: LoadedProgram, stopped: Promise<void>): Promise<number> {
  lineageOf(stopped).hasHandedOver = true;
  await program.run();
  return Number(process.exitCode ?? 0);
}
