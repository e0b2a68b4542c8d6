import { appendFileSync } from 'node:fs';
import path from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { expectAccessible, hasChromium, openUi, shoot } from './support/browser.ts';
import { localCluster } from './support/local-cluster.ts';
import { runningTask } from './support/running-task.ts';
import { systemJob } from './support/system-job.ts';

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).last().click();
const shows = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

test.skipIf(!hasChromium)('the editor points at a mistake, and runs only what it has planned', async () => {
  const cluster = await localCluster(['a']);
  const page = await openUi(cluster);
  const source = page.getByRole('textbox', { name: 'Job source' });
  const plan = page.getByRole('region', { name: 'Plan' });
  await page.goto('/ui/run');
  await press(page, 'Plan');
  await plan.getByText('Nodes left out').waitFor();
  expect(await plan.innerText()).toMatch(/Job hello.*Cannot place.*a, for web: .*docker/is);

  await source.fill(systemJob().replace('min_healthy_time', 'min_helthy_time'));
  await press(page, 'Line 4, column 5');
  expect(await page.locator('.cm-lintRange-error').allInnerTexts()).toEqual(['min_helthy_time']);
  expect(await plan.count()).toBe(0);
  await shoot(page, 'editor-error');
  await expectAccessible(page);
  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').innerText()).toBe('Line 4, column 5');

  await source.fill('services:\n  web:\n    image: nginx\n');
  await shows(page, 'roost apply -f compose.yaml');

  const withVariable = (script: string) =>
    `variable "release" {}\n${systemJob({ release: `\${var.release}`, script })}`;
  const submit = async (script: string) => {
    const file = cluster.write('job.hcl', withVariable(script));
    const run = await cluster.cli('job', 'run', '-detach', '-var', 'release=<b>1</b>', file);
    expect(run.code, run.output).toBe(0);
  };
  await submit('sleep 600');
  await page.goto('/ui/edit/default/dns');
  await page.getByLabel('-var release').fill('<b>2</b>');
  await page.reload();
  await press(page, 'Plan');
  await plan.getByText('"<b>1</b>" → "<b>2</b>"').waitFor();
  await shoot(page, 'editor-plan');
  await expectAccessible(page);

  await submit('sleep 601');
  await shows(page, 'changed since you began to edit it');
  await press(page, 'Run');
  await shows(page, 'changed after this plan was made');
  expect(await cluster.api.get('/job/dns')).toMatchObject({ Version: 1 });
  await press(page, 'Plan');
  await press(page, 'Run');
  await page.waitForURL('**/ui/jobs/default/dns');
  expect(await cluster.api.get('/job/dns/submission?version=2')).toMatchObject({
    Source: withVariable('sleep 600'),
    VariableFlags: { release: '<b>2</b>' },
  });

  const manifest = (image: string) => `apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: "${image}" }] }
`;
  for (const [url, image] of Object.entries({ '/ui/run': 'nginx:1', '/ui/edit/default/web': 'nginx:2' })) {
    await page.goto(url);
    await source.fill(manifest(image));
    await press(page, 'Plan');
    await press(page, 'Run');
    await page.waitForURL('**/ui/jobs/default/web');
    expect((await cluster.api.get<any>('/job/web')).TaskGroups[0].Tasks[0].Config.image).toBe(image);
  }

  await cluster.cli('job', 'stop', '-detach', 'web');
  await page.goto('/ui/edit/default/web');
  await press(page, 'Plan');
  await press(page, 'Run');
  await page.waitForURL('**/ui/jobs/default/web');
  expect(await cluster.api.get('/job/web')).toMatchObject({ Stop: false });

  const file = cluster.write('compose.yaml', 'name: blog\nservices:\n  web:\n    image: nginx\n');
  const applied = await cluster.cli('apply', '-f', file);
  expect(applied.code, applied.output).toBe(0);
  const { ID, Namespace } = (await cluster.api.get<any[]>('/jobs?namespace=*')).find(({ ID }) => ID.startsWith('blog'));
  await page.goto(`/ui/edit/${Namespace}/${ID}`);
  await shows(page, 'This is a Compose project');
  expect(await source.count()).toBe(0);
});

test.skipIf(!hasChromium)(
  'an allocation can be watched and entered, but only watched with a read-only token',
  async () => {
    const cluster = await localCluster(['a']);
    const feed = path.join(cluster.folder, cluster.write('feed', '\x1b[31m<img src=x onerror=alert(1)>\x1b[0m\n'));
    const group = `network {
      port "http" {}
    }
    service {
      name     = "dns"
      provider = "nomad"
      port     = "http"
      check {
        type     = "tcp"
        interval = "1s"
        timeout  = "1s"
      }
    }`;
    const id = await runningTask(
      cluster,
      systemJob({ script: `echo oops >&2; exec tail -n +1 -f ${feed}`, group, update: 'health_check = "task_states"' }),
    );
    const page = await openUi(cluster, { dark: true });
    await page.goto(`/ui/allocations/${id}`);
    await shows(page, /In use [\d.]+ MiB/);
    await shows(page, /http: 127\.0\.0\.1:\d+/);
    await page.getByRole('table', { name: 'Checks' }).getByText('failing').waitFor();
    await expect.poll(() => page.locator('.chart canvas').count()).toBe(2);
    await expectAccessible(page);
    await shoot(page, 'allocation');

    await page.getByRole('link', { name: 'Logs' }).click();
    const log = page.getByRole('log');
    const pixelsBelow = () => log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
    await expect.poll(() => log.textContent()).toBe('<img src=x onerror=alert(1)>\n');
    appendFileSync(feed, `${'a line of the log\n'.repeat(20_000)}first end\n`);
    await expect.poll(async () => (await log.textContent()).slice(-10)).toBe('first end\n');
    expect((await log.textContent()).length).toBeLessThanOrEqual(128 * 1024);
    expect(await pixelsBelow()).toBeLessThan(2);
    await log.press('Home');
    await shows(page, 'Paused');
    await expect.poll(() => log.evaluate((box) => box.scrollTop)).toBe(0);
    await cluster.kill('a');
    await shows(page, /connection was lost|not connected/);
    appendFileSync(feed, 'second end\n');
    await cluster.startAgent('a');
    expect(await log.evaluate((box) => box.scrollTop)).toBe(0);
    await press(page, 'Go to the end');
    await expect.poll(async () => (await log.textContent()).slice(-21)).toBe('first end\nsecond end\n');
    await page.getByLabel('Stream').selectOption('stderr');
    await expect.poll(() => log.textContent()).toBe('oops\n');
    await expectAccessible(page);
    await shoot(page, 'allocation-logs');

    await page.getByRole('link', { name: 'Terminal' }).click();
    await press(page, 'Connect');
    await page.locator('.xterm-rows').getByText(/[#$]/).first().waitFor();
    const screen = () => page.locator('.xterm-rows').innerText();
    await page.keyboard.type(`printf '\\033[38;2;9;200;9m%s\\033[0m\\n' $((6*7))é; stty size\n`);
    await expect.poll(screen).toMatch(/42é\s+\d+\s1\d\d/);
    await page.setViewportSize({ width: 500, height: 800 });
    await expect.poll(async () => (await page.locator('.xterm-screen').boundingBox()).width).toBeLessThan(500);
    await expect
      .poll(() => page.keyboard.type('stty size\n').then(screen), { interval: 500 })
      .toMatch(/^\d+\s[45]\d\s*$/m);
    await shoot(page, 'allocation-terminal');
    await expectAccessible(page);
    await page.keyboard.type('exit 3\n');
    await shows(page, 'ended with exit code 3');
    await page.keyboard.press('Shift+Tab');
    expect(await page.locator(':focus').innerText()).toBe('Connect');

    await page.getByRole('link', { name: 'Summary' }).click();
    await press(page, 'Restart');
    await page.getByRole('dialog').getByRole('button', { name: 'Restart' }).click();
    await shows(page, '1 restart');

    const { SecretID } = await cluster.api.put<any>('/acl/token', { Name: 'viewer', Role: 'read-only' });
    const viewer = await openUi(cluster, { token: SecretID });
    await viewer.goto(`/ui/allocations/${id}/terminal`);
    await shows(viewer, 'may not run commands');
    expect(await viewer.getByRole('navigation', { name: 'Views' }).getByRole('link').allInnerTexts()).toEqual([
      'Summary',
      'Logs',
    ]);
    expect(await viewer.getByRole('main').getByRole('button').count()).toBe(0);
    await viewer.goto('/ui/edit/default/dns');
    await shows(viewer, 'job "dns"');
    expect(await viewer.getByRole('main').getByRole('button').count()).toBe(0);

    await press(page, 'Stop');
    await page.getByRole('dialog').getByRole('button', { name: 'Stop' }).click();
    await shows(page, 'Replaced by');
  },
);
