import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { expectAccessible, hasChromium, openBrowser, openUi, shoot } from './support/browser.ts';
import { type LocalCluster, localCluster, Run } from './support/local-cluster.ts';

const browserTest = test.skipIf(!hasChromium);
const slow = { timeout: 150_000 };
const heading = (page: Page, name: string) => page.getByRole('heading', { level: 1, name }).waitFor();

async function download(cluster: LocalCluster, path: string, headers = {}) {
  const [response] = await once(
    https.get(cluster.url, { path, headers, ca: cluster.serverFile('ca.pem') }),
    'response',
  );
  return { status: response.statusCode, headers: response.headers, body: Buffer.concat(await response.toArray()) };
}

test('the server serves the UI under a strict policy, and roost ui opens a link to it', async () => {
  const cluster = await localCluster([]);
  expect((await download(cluster, '/?ott=x')).headers.location).toBe('/ui/?ott=x');
  const page = await download(cluster, '/ui/jobs/default/dns');
  const policy = page.headers['content-security-policy'];
  expect(policy.split('; ')).toEqual(
    expect.arrayContaining(["default-src 'none'", "script-src 'self'", "connect-src 'self'", "frame-ancestors 'none'"]),
  );
  expect(policy).not.toContain('unsafe');
  expect((await download(cluster, '/ui/')).headers['content-security-policy']).not.toBe(policy);

  const [script] = /\/ui\/assets\/main-\w+\.js/.exec(page.body.toString());
  const packed = await download(cluster, script, { 'Accept-Encoding': 'gzip, br' });
  expect(packed.headers['cache-control']).toContain('immutable');
  expect(gunzipSync(packed.body).toString()).toBe((await download(cluster, script)).body.toString());
  for (const name of ['main-OLD.js', '..%2f..%2froost.js'])
    expect((await download(cluster, `/ui/assets/${name}`)).status).toBe(404);

  const BROWSER = path.join(cluster.folder, cluster.write('browser', '#!/bin/sh\necho "$1" > opened\n'));
  chmodSync(BROWSER, 0o755);
  const { stdout } = await cluster.spawn(['ui'], { env: { BROWSER } }).done;
  expect(stdout).toMatch(/^https:\/\/127\.0\.0\.1:\d+\/ui\/#ott=\w+\n$/);
  await expect.poll(() => readFileSync(path.join(cluster.folder, 'opened'), 'utf8')).toBe(stdout);
});

browserTest('a link signs in once, and a pasted token until it is revoked', slow, async () => {
  const cluster = await localCluster([]);
  const link = (await cluster.cli('ui')).stdout.trim();
  const page = await openBrowser(cluster.url);
  const stored = () => page.evaluate('JSON.stringify(localStorage)');
  await page.goto(link);
  await heading(page, 'Overview');
  expect(page.url()).toBe(`${cluster.url}/ui/`);
  expect(await stored()).not.toContain(cluster.serverFile('admin.token'));

  const loaded = await page.evaluate<any[]>('performance.getEntries().map((entry) => entry.toJSON())');
  const files = loaded.filter(({ name }) => name.includes('/ui/'));
  const bytes = files.reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0);
  expect(bytes).toBeGreaterThan(10_000);
  expect(bytes).toBeLessThan(100_000);

  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  expect(await page.evaluate('document.activeElement.tagName')).toBe('MAIN');
  await shoot(page, 'first-visit');
  for (const nowhere of ['/ui/nowhere', '/ui/nodes/%zz']) {
    await page.goto(nowhere);
    await heading(page, 'Page not found');
  }
  await page.getByRole('link', { name: 'Nodes' }).click();
  await heading(page, 'Nodes');

  await page.getByRole('button', { name: 'Sign out' }).click();
  await heading(page, 'Sign in');
  await page.goto(link);
  await page.getByText('this link has been used').waitFor();
  await expectAccessible(page);
  await shoot(page, 'sign-in');

  const paste = async (token: string) => {
    await page.getByLabel('Or paste a token').fill(token);
    await page.keyboard.press('Enter');
  };
  await paste('wrong');
  await page.getByText("not one of the cluster's tokens").waitFor();
  const { SecretID } = await cluster.api.put<any>('/acl/token', { Name: 'tv', Role: 'read-only' });
  await paste(` ${SecretID} `);
  await page.getByText('Live', { exact: true }).waitFor();
  await expect.poll(stored).not.toContain(SecretID);
  await cluster.api.delete('/acl/token/tv');
  await heading(page, 'Sign in');
  expect(await stored()).toBe('{}');
});

browserTest('a page says when its server is gone or silent, and catches up afterwards', slow, async () => {
  const cluster = await localCluster([]);
  const page = await openUi(cluster, { dark: true });
  const banner = page.getByRole('alert').filter({ hasText: 'Disconnected since' });
  const isLive = () => page.getByText('Live', { exact: true }).waitFor();
  await page.clock.install();
  await page.goto('/ui/variables');
  await cluster.api.put('/var/before', { Items: { a: 'b' } });
  await page.getByText('before', { exact: true }).waitFor();
  await isLive();

  // The change is made while the page cannot hear of it.
  await page.route('**/v1/**', (route) => route.abort());
  await cluster.kill('server');
  await banner.waitFor();
  expect(await page.getByText('before', { exact: true }).isVisible()).toBe(true);
  await expectAccessible(page);
  await shoot(page, 'disconnected');
  await cluster.startServer();
  await cluster.api.put('/var/meanwhile', { Items: { a: 'b' } });
  await page.unrouteAll();
  await page.getByText('meanwhile', { exact: true }).waitFor();
  await isLive();
  expect(await banner.count()).toBe(0);

  const { child } = cluster.daemons.get('server');
  child.kill('SIGSTOP');
  await page.clock.fastForward(26_000);
  await banner.filter({ hasText: 'fallen silent' }).waitFor();
  child.kill('SIGCONT');
  await isLive();
});

browserTest('a dev server needs no sign-in, even in a browser that holds an old session', slow, async () => {
  const cluster = await localCluster();
  const dev = cluster.spawn(['dev', '--port', '0']);
  await dev.says('roost ui');
  const page = await openBrowser(/http:\/\/[\d.:]+\d/.exec(dev.stdout)[0]);
  await page.addInitScript("localStorage.setItem('roost.token.v1', 'session1.old.old')");
  await page.goto('/');
  await heading(page, 'Overview');
  await page.getByText('Live', { exact: true }).waitFor();
});

test.skipIf(!hasChromium || !process.env.NOMAD)("the link from Nomad's CLI signs in too", slow, async () => {
  const cluster = await localCluster([]);
  const env = {
    NOMAD_ADDR: cluster.url,
    NOMAD_TOKEN: cluster.serverFile('admin.token'),
    NOMAD_CACERT: path.join(cluster.dataDir('server'), 'ca.pem'),
  };
  const { output } = await new Run(spawn(process.env.NOMAD, ['ui', '-authenticate', '-show-url'], { env })).done;
  expect(output).toContain('ott=');
  const page = await openBrowser(cluster.url);
  await page.goto(/https:\S+/.exec(output)[0]);
  await heading(page, 'Overview');
  expect(page.url()).toBe(`${cluster.url}/ui/`);
});
