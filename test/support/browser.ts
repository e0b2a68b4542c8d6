import { mkdirSync } from 'node:fs';
import path from 'node:path';
import axe from 'axe-core';
import { chromium, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { apiAt } from '../../packages/cli/src/client/api.ts';
import { chromiumPath } from '../../scripts/chromium.ts';
import type { LocalCluster } from './local-cluster.ts';

/** For `test.skipIf(!hasChromium)`. */
export const hasChromium = chromiumPath !== undefined;
if (!hasChromium && process.env.ROOST_REQUIRE_CHROMIUM) throw new Error('There is no chromium on PATH.');
if (!hasChromium) console.warn('Skipping the tests of the web UI: there is no chromium on PATH.');

interface Look {
  width?: number;
  dark?: boolean;
}

/** The overview, signed in through a one-time link. `page.goto('/ui/jobs')` goes on from there. */
export async function openUi(cluster: LocalCluster, { token, ...look }: Look & { token?: string } = {}) {
  const secrets = { token: token ?? cluster.serverFile('admin.token'), caCert: cluster.serverFile('ca.pem') };
  const api = apiAt({ url: new URL(cluster.url), namespace: undefined, ...secrets });
  const page = await openBrowser(cluster.url, look);
  const { OneTimeToken } = await api.put<any>('/acl/token/onetime', {});
  await page.goto(`/ui/#ott=${OneTimeToken.OneTimeSecretID}`);
  await page.getByRole('navigation', { name: 'Main' }).waitFor();
  return page;
}

/** A blank page. An uncaught error in it, or a breach of the Content-Security-Policy, fails the running test. */
export async function openBrowser(baseURL: string, { width = 1280, dark = false }: Look = {}) {
  const browser = await chromium.launch({ executablePath: chromiumPath, args: ['--disable-gpu'] });
  const problems: string[] = [];
  onTestFinished(async () => {
    await browser.close();
    expect(problems).toEqual([]);
  });
  const context = await browser.newContext({
    baseURL,
    ignoreHTTPSErrors: true,
    viewport: { width, height: 800 },
    colorScheme: dark ? 'dark' : 'light',
  });
  context.setDefaultTimeout(20_000 * Number(process.env.SLOWDOWN ?? 1));
  context.on('weberror', (error) => problems.push(error.error().stack ?? error.error().message));
  context.on('console', (message) => /Content.Security.Policy/.test(message.text()) && problems.push(message.text()));
  return context.newPage();
}

export async function expectAccessible(page: Page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    'axe.run({ preload: false, resultTypes: ["violations"] })',
  );
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  expect(found).toEqual([]);
}

/** Saves NAME-wide.png and NAME-phone.png, if SCREENSHOTS names a folder. */
export async function shoot(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  const before = page.viewportSize();
  for (const [kind, width] of Object.entries({ wide: 1280, phone: 390 })) {
    await page.setViewportSize({ width, height: 800 });
    await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
    await page.screenshot({ path: path.join(folder, `${name}-${kind}.png`), fullPage: true, caret: 'initial' });
  }
  await page.setViewportSize(before);
}
