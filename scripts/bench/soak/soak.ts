import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@roost/shared/errors';
import { openDoor } from '../../site/door.ts';
import { Site } from '../../site/site.ts';
import { buildProgram } from '../build-program.ts';
import { type Churn, churnsOf, fillHistories, startResidents } from './churn.ts';
import { cpuSeconds, sample } from './sample.ts';
import { type Gauge, trendsOf } from './verdict.ts';

interface Tally {
  readonly name: string;
  readonly everyMs: number;
  done: number;
  readonly failures: string[];
}

const agents = ['steady', 'flaky', 'boxes'];
const sampleCount = 180;

/** Steady churn on a real server and agents with default settings. It fails if anything that it samples grows. */
export async function soak(minutesText = '30'): Promise<void> {
  const minutes = Number(minutesText);
  if (!(minutes >= 1))
    throw new Error(`"${minutesText}" is not a number of minutes from 1 up. Try: npm run bench -- soak 30`);
  const dist = mkdtempSync(path.join(os.tmpdir(), 'roost-soak-'));
  const site = new Site(buildProgram(dist));
  // Tasks outlive their agents, so they would outlive an interrupted run too.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => void site.close().finally(() => process.exit(1)));
  let door: Awaited<ReturnType<typeof openDoor>> | undefined;
  try {
    await Promise.all([site.startServer(), site.startEngine()]);
    door = await openDoor(Number(site.target.url.port));
    const [steady] = await Promise.all([
      site.startAgent('steady', ['--allow', 'raw_exec']),
      site.startAgent('flaky', ['--allow', 'raw_exec'], { url: door.url }),
      site.startAgent('boxes', ['--datacenter', 'boxes'], { env: { DOCKER_HOST: `unix://${site.engineSocket}` } }),
    ]);
    await startResidents(site);
    await fillHistories(site);
    await churnAndJudge(site, churnsOf(site, steady, door.cut), minutes * 60_000);
  } finally {
    door?.close();
    await site.close();
    rmSync(dist, { recursive: true });
  }
}

async function churnAndJudge(site: Site, churns: readonly Churn[], durationMs: number): Promise<void> {
  console.log(`The histories are full. Churning for ${durationMs / 60_000} minutes.`);
  const measured = ['server', ...agents];
  const [startMs, startCpu] = [performance.now(), cpuSeconds(site, measured)];
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const tallies = Promise.all(churns.map((churn) => repeat(churn, ending.signal)));
  const samples: Gauge[][] = [];
  try {
    while (samples.length < sampleCount && performance.now() < startMs + durationMs) {
      await sleep(Math.max(0, startMs + ((samples.length + 1) * durationMs) / sampleCount - performance.now()));
      samples.push(await sample(site, agents));
    }
  } finally {
    ending.abort();
  }
  const cores = (cpuSeconds(site, measured) - startCpu) / ((performance.now() - startMs) / 1000);
  const trends = trendsOf(samples);
  const cell = (value: number): string => value.toFixed(value < 200 && value % 1 !== 0 ? 1 : 0).padStart(8);
  console.log(`${'Median of each sixth'.padEnd(26 + 6 * 8)}  growth allowed`);
  for (const { name, windows, growth, allowed, isFlat } of trends)
    console.log(`${name.padEnd(26)}${[...windows, growth, allowed].map(cell).join('')}  ${isFlat ? 'flat' : 'GROWS'}`);
  const counts = await tallies;
  for (const { name, done, failures } of counts)
    console.log(`${name.padEnd(26)}${cell(done)} done, ${failures.length} failed`);
  console.log(`The server, the agents and their tasks used ${cores.toFixed(2)} of a core.`);

  // A cluster that has stopped working is flat too. A drain may rightly cut into a rollout now and then.
  const stalled = counts.filter(
    ({ done, everyMs, failures }) => done < durationMs / everyMs / 3 || failures.length > done / 20,
  );
  const faults = [
    ...trends.filter(({ isFlat }) => !isFlat).map(({ name }) => `${name} grows`),
    ...stalled.map(({ name }) => `${name} fail or stall`),
  ];
  console.log(faults.length === 0 ? 'PASS: everything is flat.' : `FAIL: ${faults.join('; ')}.`);
  if (faults.length > 0) process.exitCode = 1;
}

async function repeat({ name, everyMs, once }: Churn, signal: AbortSignal): Promise<Tally> {
  const tally: Tally = { name, everyMs, done: 0, failures: [] };
  for (let round = 1; !signal.aborted; round++) {
    const chance =
      createHash('sha256')
        .update(`${process.env.SEED ?? 1} ${name} ${round}`)
        .digest()
        .readUInt16BE() /
      2 ** 16;
    const pause = sleep(everyMs * (0.5 + chance), undefined, { signal }).catch(() => {});
    try {
      await once(round);
      tally.done += 1;
    } catch (error) {
      if (tally.failures.push(messageOf(error)) <= 3) console.error(`${name}, round ${round}: ${messageOf(error)}`);
    }
    await pause;
  }
  return tally;
}
