import { once } from 'node:events';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import { programEntry, programFolder } from '@roost/shared/program-folder';
import type { Order, Outcome, readers } from './readers.ts';

type Readers = typeof readers;

/** docs/limits.md states these. */
export const readingLimits = { heapMiB: 512, timeMs: 60_000, waiting: 64 } as const;
const idleMs = 5000;

/**
 * Reads users' files on a thread of their own, one request at a time. A file within every limit can still take
 * seconds, in which the server must go on answering heartbeats and other requests.
 */
export async function readAside<Name extends keyof Readers>(
  name: Name,
  ...args: Parameters<Readers[Name]>
): Promise<Awaited<ReturnType<Readers[Name]>>> {
  const { location, carryOut } = await import('./readers.ts');
  // Only the bundle can be loaded by a thread: Node does not run TypeScript.
  if (!location.endsWith('.ts')) thread ??= new ReadingThread(location);
  const outcome = await (thread ? thread.carryOut({ name, args }) : carryOut({ name, args }));
  if (outcome.kind === 'read') return outcome.value as Awaited<ReturnType<Readers[Name]>>;
  throw outcome.kind === 'refused'
    ? new RoostError(outcome.code, outcome.message, outcome)
    : new Error(outcome.message);
}

let thread: ReadingThread | undefined;

/** Starts when it is needed and ends when it is idle, so that the parsers' memory is given back. */
class ReadingThread {
  readonly #location: string;
  #worker: Worker | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(location: string) {
    this.#location = location;
  }

  async carryOut(order: Order): Promise<Outcome> {
    if (this.#waiting === readingLimits.waiting) {
      const message = `The server has the files of ${readingLimits.waiting} requests to read already.`;
      throw new RoostError('unavailable', message, { hint: 'Try again in a moment.' });
    }
    this.#waiting++;
    clearTimeout(this.#idle);
    const turn = this.#last.then(() => this.#ask(order));
    this.#last = turn.catch(() => {});
    try {
      return await turn;
    } finally {
      if (--this.#waiting === 0) this.#idle = setTimeout(() => this.#end(), idleMs).unref();
    }
  }

  async #ask(order: Order): Promise<Outcome> {
    this.#worker ??= this.#start();
    this.#worker.postMessage(order);
    const signal = AbortSignal.timeout(readingLimits.timeMs);
    try {
      const [outcome] = await once(this.#worker, 'message', { signal });
      return outcome;
    } catch (cause) {
      this.#end();
      if (!signal.aborted && systemCodeOf(cause) !== 'ERR_WORKER_OUT_OF_MEMORY') throw cause;
      const limit = signal.aborted ? `${readingLimits.timeMs / 1000} s` : `${readingLimits.heapMiB} MiB of memory`;
      throw new RoostError('too-large', `These files take more than ${limit} to read.`, {
        hint: 'Send them in parts.',
      });
    }
  }

  #start(): Worker {
    const start =
      "const [program, chunk] = require('node:worker_threads').workerData; require(program).loadChunk(chunk)";
    const worker = new Worker(`${start}.serve()`, {
      eval: true,
      workerData: [path.join(programFolder(), programEntry), path.basename(this.#location)],
      resourceLimits: { maxOldGenerationSizeMb: readingLimits.heapMiB },
    });
    // An error between two orders has no request to fail, and must not end the server.
    worker.on('error', () => this.#worker === worker && this.#end()).unref();
    return worker;
  }

  #end(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}
