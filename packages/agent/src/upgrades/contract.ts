import type { ProgramFacts, UpgradeOrder } from '@roost/shared/upgrade';
import { roostVersion } from '@roost/shared/version';
import type { ServerAccess } from '../runner/context.ts';
import type { AgentSettings } from '../settings.ts';

// What one version of Roost expects of another on the same node. Any two may meet, so this can only grow.

/** What `roost.js` exports. It runs the command line of the process, and sets its exit code. */
export interface LoadedProgram {
  run(): Promise<void>;
}

/** A Roost on disk. */
export interface Executable {
  readonly version: string;
  readonly entry: string;
}

/** What the versions that follow each other in one process share. */
interface Lineage {
  /** The one that the host started. */
  readonly installed: Executable;
  readonly stopped: Promise<void>;
  hasHandedOver: boolean;
}

export function lineageOf(stopped: Promise<void>): Lineage {
  const shared = globalThis as { roostLineage?: Lineage };
  const installed = { version: roostVersion, entry: process.argv[1] ?? '' };
  shared.roostLineage ??= { installed, stopped, hasHandedOver: false };
  return shared.roostLineage;
}

/** An agent on trial is a child process of this name, followed by the attempt's id. Its own children do not inherit it. */
export const trialName = 'roost-trial-';
export const beatMs = 250;

export interface Beat {
  readonly version: string;
  readonly isConnected: boolean;
}

export function isOnTrial(): boolean {
  return process.argv0.startsWith(trialName);
}

/** Tells the parent process how the trial goes. Resolves when that has gone, as nothing then watches over this one. */
export function beatForJudge(isConnected: () => boolean): Promise<void> {
  const beat = (): Beat => ({ version: roostVersion, isConnected: isConnected() });
  setInterval(() => process.send?.(beat(), () => {}), beatMs).unref();
  const gone = new Promise<void>((resolve) => (process.connected ? process.once('disconnect', resolve) : resolve()));
  process.channel?.unref();
  return gone;
}

export interface TrialTimes {
  readonly reconnectMs: number;
  readonly stayUpMs: number;
}

export function trialTimesOf({ upgrades }: AgentSettings): TrialTimes {
  return { reconnectMs: upgrades?.reconnectTimeoutMs ?? 60_000, stayUpMs: upgrades?.minHealthyTimeMs ?? 30_000 };
}

/** What an agent needs of the code that can replace it. */
export interface Upgrades {
  attach(link: UpgradeLink): void;
  facts(): ProgramFacts;
  follow(order: UpgradeOrder | undefined): Promise<void>;
}

export interface UpgradeLink {
  readonly credential: string;
  /** Undefined while the agent is not connected. */
  server(): ServerAccess | undefined;
  sendFacts(): void;
}
