import { createRequire } from 'node:module';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import type { Api } from '@roost/cli/client/api';
import { parseJoinToken } from '@roost/shared/join-token';
import type { BrowserType, Page, Response } from 'playwright-core';
import type { WebSocket } from 'ws';
import { chromiumPath } from '../chromium.ts';
import { percentile } from './fleet.ts';
import { joinScriptedAgent } from './scripted-agent.ts';
import { ServerProcesses } from './server-processes.ts';

const nodes = 1000;
const zones = 10;
const patienceMs = 300_000;

export async function benchmarkUi(): Promise<void> {
  if (!chromiumPath) throw new Error('This benchmark needs chromium on PATH.');
  // Playwright reads files beside its own, so it must stay out of the benchmarks' bundle.
  const chromium: BrowserType = createRequire(import.meta.url)('playwright-core').chromium;
  const servers = await ServerProcesses.build();
  const sockets: WebSocket[] = [];
  const browser = await chromium.launch({ executablePath: chromiumPath, args: ['--disable-gpu'] });
  try {
    const api = servers.apiOf(await servers.start('server'));
    const url = servers.founderFile('address');
    const page = await browser.newPage({
      baseURL: url,
      ignoreHTTPSErrors: true,
      viewport: { width: 1280, height: 900 },
    });
    page.setDefaultTimeout(patienceMs);
    await measureFirstPage(page, api);

    const { secret } = parseJoinToken(servers.founderFile('agent.token'));
    const door = { url, secret, caCert: servers.founderFile('ca.pem') };
    await page.goto('about:blank');
    for (let first = 0; first < nodes; first += zones) {
      const joining = Array.from({ length: zones }, (_, at) =>
        joinScriptedAgent(door, `node-${first + at}`, `dc${at}`),
      );
      sockets.push(...(await Promise.all(joining)));
    }
    await measureRollout(page, api);
  } finally {
    for (const socket of sockets) socket.terminate();
    await Promise.all([browser.close(), servers.close()]);
  }
}

async function measureFirstPage(page: Page, api: Api): Promise<void> {
  const files: Response[] = [];
  const note = (response: Response): unknown => response.url().includes('/ui/') && files.push(response);
  const { OneTimeToken } = await api.put<{ OneTimeToken: { OneTimeSecretID: string } }>('/acl/token/onetime', {});
  page.on('response', note);
  await page.goto(`/ui/#ott=${OneTimeToken.OneTimeSecretID}`);
  await page.getByRole('heading', { name: 'Overview', level: 1 }).waitFor();
  await sleep(2000);
  page.off('response', note);
  const bodies = await Promise.all(files.map((file) => file.body()));
  const bytes = bodies.reduce((sum, body) => sum + gzipSync(body).length, 0);
  console.log(`  first page: ${(bytes / 1000).toFixed(1)} KB gzipped, in ${files.length} files`);
}

async function measureRollout(page: Page, api: Api): Promise<void> {
  const run = async (tag: number): Promise<void> => {
    await api.put('/jobs', { Job: await api.put('/jobs/parse', { JobHCL: jobFile(tag) }) });
  };
  // Not a locator, whose polling of a thousand tiles would itself be measured.
  const whenShown = async (text: string): Promise<void> => {
    for (const startMs = performance.now(); performance.now() - startMs < patienceMs; await sleep(250)) {
      if (await page.evaluate(`document.querySelector('.legend')?.textContent.includes('${text}')`)) return;
    }
    throw new Error(`The page did not show "${text}" within ${patienceMs / 1000} s.`);
  };
  await run(0);
  await page.goto('/ui/jobs/default/till');
  await whenShown(`v0 healthy: ${nodes}`);
  await report(page, 'at rest, for comparison', () => sleep(5000));
  await report(page, `rollout on ${nodes} nodes`, async () => {
    await run(1);
    await whenShown(`v1 healthy: ${nodes}`);
  });
}

const startRecording = `{
  const record = (window.record = { frames: [], tasks: [], redraws: 0 });
  let last;
  const frame = (now) => {
    if (last) record.frames.push(now - last);
    last = now;
    if (window.record === record) requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
  new PerformanceObserver((list) => record.tasks.push(...list.getEntries().map((task) => task.duration)))
    .observe({ type: 'longtask' });
  new MutationObserver(() => record.redraws++)
    .observe(document.querySelector('.zones'), { subtree: true, attributes: true });
}`;

async function report(page: Page, what: string, work: () => Promise<unknown>): Promise<void> {
  const browser = page.context().browser();
  await browser?.startTracing(page, { categories: ['toplevel', '__metadata'] });
  await page.evaluate(startRecording);
  await work();
  const { frames, tasks, redraws } = await page.evaluate<{ frames: number[]; tasks: number[]; redraws: number }>(
    'window.record',
  );
  const costsMs = taskCostsMs(JSON.parse(String(await browser?.stopTracing())).traceEvents);
  const seconds = frames.reduce((sum, ms) => sum + ms, 0) / 1000;
  const [median, high, higher, worst] = [50, 95, 99, 100].map((percent) => percentile(frames, percent).toFixed(0));
  console.log(`  ${what}: ${seconds.toFixed(0)} s, ${redraws} redraws, load average ${os.loadavg()[0]?.toFixed(1)}`);
  console.log(`    frames: median ${median} ms, 95th percentile ${high} ms, 99th ${higher} ms, worst ${worst} ms`);
  console.log(`    tasks over 50 ms: ${tasks.length}, longest ${Math.max(0, ...tasks).toFixed(0)} ms`);
  const cpuS = costsMs.reduce((sum, ms) => sum + ms, 0) / 1000;
  const [overFrame, long] = [17, 50].map((limitMs) => costsMs.filter((ms) => ms > limitMs).length);
  const longest = percentile(costsMs, 100).toFixed(0);
  console.log(
    `    by CPU time: ${cpuS.toFixed(1)} s, ${overFrame} tasks over 17 ms, ${long} over 50 ms, longest ${longest} ms`,
  );
}

interface TraceEvent {
  readonly name: string;
  readonly pid: number;
  readonly tid: number;
  /** The thread's CPU time, in µs. */
  readonly tdur?: number;
  readonly args?: { readonly name?: string };
}

/** What each task of the page's main thread cost, leaving out the time for which other programs kept it waiting. */
function taskCostsMs(events: readonly TraceEvent[]): number[] {
  const threadOf = ({ pid, tid }: TraceEvent): string => `${pid}/${tid}`;
  const main = new Set(events.filter(({ args }) => args?.name === 'CrRendererMain').map(threadOf));
  const tasks = events.filter((event) => event.name.endsWith('RunTask') && main.has(threadOf(event)));
  return tasks.map(({ tdur = 0 }) => tdur / 1000);
}

function jobFile(tag: number): string {
  return `job "till" {
    type = "system"
    update {
      canary           = 5
      auto_promote     = true
      max_parallel     = 50
      min_healthy_time = "${tag === 0 ? '10ms' : '1s'}"
    }
    task "till" {
      driver = "docker"
      config {
        image = "till:${tag}"
      }
    }
  }`;
}
