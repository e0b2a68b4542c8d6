import assert from 'node:assert';
import { type ChildProcess, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, watch } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { apiAt } from '@roost/cli/client/api';
import { targetIn } from '../site/server-files.ts';
import { Ledger } from './kill-ledger.ts';

export interface KillPlan {
  /** The bundle. */
  readonly program: string;
  /** The server's data goes in `data` under it. */
  readonly folder: string;
  readonly kills: number;
  readonly seed: number;
  afterKill?(done: number, dataDir: string): void;
}

interface Server {
  readonly child: ChildProcess;
  /** Resolves with false if it is killed first. Rejects if it ends by itself. */
  readonly isReady: Promise<boolean>;
  readonly closed: Promise<unknown>;
}

/** Where each kill is aimed. The very first hits a server that is founding its cluster. */
const aims = ['start-up', 'writes', 'compaction', 'writes', 'compaction'] as const;
const compactionSteps = ['snapshot.json.tmp', 'snapshot.json', 'journal.tmp'];
const mostWrites = 60;
/** Far more than it takes to fill the journal. */
const mostWritesBeforeCompaction = 3000;

/** Starts a real server, checks it against the ledger, writes to it, and kills it at a seeded moment; and again. */
export async function killRepeatedly(plan: KillPlan): Promise<Record<string, number>> {
  const dataDir = path.join(plan.folder, 'data');
  const store = path.join(dataDir, 'store');
  const ledger = new Ledger();
  const tally = { killsBeforeReady: 0, killsInsideCompaction: 0, compactions: 0 };
  let startUpMs = 500;
  for (let done = 0; done <= plan.kills; done++) {
    const random = seeded(`${plan.seed}/${done}`);
    const aim = done === plan.kills ? 'nothing' : aims[done % aims.length];
    const [before, startedAtMs] = [progressIn(store), Date.now()];
    const server = start(plan, dataDir);
    try {
      // The first half of a start is Node's own.
      if (aim === 'start-up') await Promise.race([sleep(startUpMs * (0.5 + random() / 2)), server.isReady]);
      else {
        await server.isReady;
        startUpMs = Date.now() - startedAtMs;
        await ledger.check(apiAt(targetIn(dataDir)));
        if (aim !== 'nothing') await writeUntilKilled(server, ledger, dataDir, aim === 'compaction', random);
      }
    } finally {
      server.child.kill('SIGKILL');
      await server.closed;
    }
    if (aim === 'nothing') break;
    if (!(await server.isReady)) tally.killsBeforeReady += 1;
    const after = progressIn(store);
    const isNewSnapshot = after.snapshotIndex > before.snapshotIndex;
    const draft = statSync(path.join(store, 'snapshot.json.tmp'), { throwIfNoEntry: false });
    if (after.journalIndex > before.journalIndex) tally.compactions += 1;
    if ((draft && draft.mtimeMs > startedAtMs) || (isNewSnapshot && after.snapshotIndex > after.journalIndex)) {
      tally.killsInsideCompaction += 1;
    }
    plan.afterKill?.(done + 1, dataDir);
  }
  return { ...tally, acknowledgedWrites: ledger.acknowledged, valuesChecked: ledger.checked };
}

async function writeUntilKilled(
  { child }: Server,
  ledger: Ledger,
  dataDir: string,
  isAtCompaction: boolean,
  random: () => number,
): Promise<void> {
  const step = compactionSteps[Math.floor(random() * compactionSteps.length)];
  let writesLeft = isAtCompaction ? mostWritesBeforeCompaction : Math.ceil(random() * mostWrites);
  const lagMs = random() * 5;
  const kill = (): void => void child.kill('SIGKILL');
  const watcher = watch(path.join(dataDir, 'store'), (_, name) => isAtCompaction && name === step && kill());
  try {
    const onAnswer = (): void => void (--writesLeft === 0 && setTimeout(kill, lagMs));
    await ledger.write(apiAt(targetIn(dataDir)), random, () => child.killed, onAnswer);
  } finally {
    watcher.close();
  }
  assert(!isAtCompaction || writesLeft > 0, 'the journal was never compacted');
}

function start({ program, folder }: KillPlan, dataDir: string): Server {
  const args = [program, 'server', '--data-dir', dataDir, '--bind', '127.0.0.1', '--port', '0'];
  const child = spawn(process.execPath, args, {
    env: { PATH: process.env.PATH, HOME: folder, XDG_STATE_HOME: folder },
  });
  const closed = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const ended = closed.then(() => {
    assert(child.killed, `the server did not start:\n${log}`);
    return false;
  });
  return { child, closed, isReady: Promise.race([once(child.stdout, 'data').then(() => true), ended]) };
}

/** The change that the snapshot holds, and the one that the journal follows. They differ inside a compaction. */
function progressIn(store: string): { snapshotIndex: number; journalIndex: number } {
  const find = (name: string, pattern: RegExp): number => {
    const file = path.join(store, name);
    return Number((existsSync(file) && pattern.exec(readFileSync(file, 'latin1'))?.[1]) || 0);
  };
  return { snapshotIndex: find('snapshot.json', /"index":(\d+)/), journalIndex: find('journal', /"afterIndex":(\d+)/) };
}

function seeded(seed: string): () => number {
  let draws = 0;
  return () => createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
}
