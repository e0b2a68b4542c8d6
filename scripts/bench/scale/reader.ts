import { fork } from 'node:child_process';
import { once } from 'node:events';
import https from 'node:https';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { anyOf, reads, readsPerSecond, type Subjects } from './reads.ts';

export const readerCommand = 'scale-reader';
/** A read that finds them all in use waits for one, and that wait is in its time. */
const connections = 16;

export interface Errand extends Subjects {
  readonly url: string;
  readonly caCert: string;
  readonly token: string;
}

export interface Timing {
  readonly name: string;
  readonly tookMs: number;
}

/** Reads the mix from a process of its own, so that the agents' work is not in its times, while `work` goes on. */
export async function whileReading(errand: Errand, work: () => Promise<void>): Promise<Timing[]> {
  const child = fork(process.argv[1] ?? '', [readerCommand], { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
  const ended = new AbortController();
  child.once('exit', () => ended.abort(new Error('The reader has failed.')));
  try {
    child.send(errand);
    await once(child, 'message', ended);
    await work();
    child.send('stop', () => {});
    return (await once(child, 'message', ended))[0];
  } finally {
    child.kill();
  }
}

export function serveAsReader(): void {
  process.once('message', async (errand: Errand) => process.send?.(await readUntilTold(errand)));
  process.once('disconnect', () => process.exit());
}

/** Each read leaves on time, whatever became of those before it, and is timed from then to its last byte. */
async function readUntilTold(errand: Errand): Promise<Timing[]> {
  const secureContext = createSecureContext({ ca: errand.caCert });
  const agent = new https.Agent({ keepAlive: true, maxSockets: connections, secureContext });
  const get = async (path: string): Promise<void> => {
    const request = https.get(`${errand.url}/v1${path}`, { agent, headers: { 'X-Nomad-Token': errand.token } });
    const [response] = await once(request, 'response');
    if (response.statusCode !== 200) throw new Error(`${path} was answered with ${response.statusCode}.`);
    await finished(response.resume());
  };
  const deck = reads.flatMap((read) => Array.from({ length: read.share }, () => read));
  await Promise.all(deck.map(({ pathOf }) => get(pathOf(errand))));
  let isTold = false;
  process.once('message', () => {
    isTold = true;
  });
  process.send?.('ready');

  const timings: Promise<Timing>[] = [];
  for (let dueAtMs = performance.now(); !isTold; dueAtMs += 1000 / readsPerSecond) {
    if (dueAtMs > performance.now()) await sleep(Math.ceil(dueAtMs - performance.now()));
    const [read, sinceMs] = [anyOf(deck), Math.min(dueAtMs, performance.now())];
    if (read)
      timings.push(get(read.pathOf(errand)).then(() => ({ name: read.name, tookMs: performance.now() - sinceMs })));
  }
  return Promise.all(timings);
}
