import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { WireAllocationStub, WireLogFrame } from '@roost/shared/wire/allocation';
import { shortId } from '@roost/shared/words';
import { type Api, connect, type Query } from '../../client/api.ts';
import { findAllocation, findJob, jobArguments, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { count, refuseTogether, text, toggle } from '../../flags.ts';
import { inform } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: "Print a task's output",
  args: '<allocation> [task]',
  flags: {
    f: toggle('keep printing as it is written'),
    stderr: toggle('standard error instead of standard output'),
    stdout: toggle('standard output, which is the default'),
    tail: toggle('start near the end: the last 10 lines, unless -n or -c says otherwise'),
    n: count('lines', 'start this many lines before the end'),
    c: count('bytes', 'start this many bytes before the end'),
    job: toggle('the argument names a job; read its newest running allocation'),
    task: text('name', 'the task, when the group has several'),
    ...serverFlags,
  },
  examples: ['roost alloc logs -f 3f2a91c0', 'roost alloc logs -stderr -tail -n 50 -job dns'],
  async run(flags, word, taskWord?: string): Promise<number> {
    refuseTogether({ '-n': flags.n, '-c': flags.c });
    refuseTogether({ '-stdout': flags.stdout, '-stderr': flags.stderr });
    refuseTogether({ '-task': flags.task, '[task]': taskWord });
    const api = await connect(flags);
    const allocation = flags.job ? await allocationOfJob(api, word) : await findAllocation(api, word);
    const task = chooseTask(allocation, flags.task ?? taskWord);
    const read: ReadLog = (query) =>
      readLog(api, allocation.ID, { task, type: flags.stderr ? 'stderr' : 'stdout', ...query });
    const lines = flags.n ?? (flags.tail && flags.c === undefined ? 10 : undefined);
    const offset = lines === undefined ? flags.c : await measureTail(read, lines);
    const log = read({ follow: flags.f ?? false, origin: offset === undefined ? 'start' : 'end', offset: offset ?? 0 });
    await pipeline(log, process.stdout, { end: false }).catch((error) => {
      if (systemCodeOf(error) !== 'EPIPE') throw error;
    });
    return exitCodes.ok;
  },
});

type ReadLog = (query: Query) => AsyncIterable<Buffer>;

async function* readLog(api: Api, allocationId: string, query: Query): AsyncGenerator<Buffer> {
  const response = await api.stream({ path: `/client/fs/logs/${allocationId}`, query });
  try {
    for await (const line of createInterface({ input: response })) {
      const frame: WireLogFrame = JSON.parse(line || '{}');
      if (frame.Data) yield Buffer.from(frame.Data, 'base64');
    }
  } catch (cause) {
    throw new RoostError('unavailable', `The log broke off: ${messageOf(cause)}.`, {
      hint: 'The server or the node went away. Run the command again.',
      cause,
    });
  } finally {
    response.destroy();
  }
}

/** How many bytes the last lines take. The API counts only bytes, so this reads back in growing steps. */
async function measureTail(read: ReadLog, lines: number): Promise<number> {
  for (let window = 16_384; ; window *= 8) {
    const chunks: Buffer[] = [];
    for await (const chunk of read({ origin: 'end', offset: window })) chunks.push(chunk);
    const tail = Buffer.concat(chunks);
    let start = tail.length;
    for (let left = lines; left > 0 && start > 0; left--) start = tail.subarray(0, start - 1).lastIndexOf('\n') + 1;
    if (start > 0 || tail.length < window) return tail.length - start;
  }
}

async function allocationOfJob(api: Api, word: string): Promise<WireAllocationStub> {
  const job = await findJob(api, word);
  const allocations = await api.get<WireAllocationStub[]>(jobRoute(job, '/allocations'));
  const allocation = allocations.find(({ ClientStatus }) => ClientStatus === 'running') ?? allocations[0];
  if (!allocation) {
    throw new RoostError('not-found', `The job ${JSON.stringify(job.ID)} has no allocations.`, {
      hint: `See why: roost job status ${jobArguments(job)}`,
    });
  }
  if (allocations.length > 1) inform([`Reading allocation ${shortId(allocation.ID)}, on ${allocation.NodeName}.`]);
  return allocation;
}

function chooseTask(allocation: WireAllocationStub, wanted: string | undefined): string {
  const tasks = Object.keys(allocation.AllocatedResources.Tasks);
  const task = wanted ?? (tasks.length === 1 ? tasks[0] : undefined);
  if (task !== undefined && tasks.includes(task)) return task;
  const problem = wanted === undefined ? 'several tasks' : `no task ${JSON.stringify(wanted)}`;
  throw new RoostError('invalid', `Allocation ${shortId(allocation.ID)} has ${problem}.`, {
    hint: (wanted && didYouMean(wanted, tasks)) || `Name one with -task: ${tasks.join(', ')}.`,
  });
}
