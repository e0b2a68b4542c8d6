import { parseJoinToken } from '@roost/shared/join-token';
import { expect, onTestFinished, test } from 'vitest';
import { joinScriptedAgent } from '../scripts/bench/scripted-agent.ts';
import { expectAccessible, hasChromium, openUi, shoot } from './support/browser.ts';
import { localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

const story = test.skipIf(!hasChromium);
const button = (page, name) => page.getByRole('button', { name, exact: true });
const tiles = (page) => page.getByRole('navigation', { name: /^Tiles of/ }).getByRole('link');
const tab = (page, name) => page.getByRole('link', { name, exact: true }).click();

function expectTiles(page, labels) {
  const read = () => tiles(page).evaluateAll((all) => all.map((tile) => tile.title.replace(/ \(.*/, '')));
  return expect.poll(read, { timeout: 60_000 }).toEqual(labels);
}

async function runInEditor(page, source) {
  await page.getByRole('textbox', { name: 'Job source' }).fill(source);
  await button(page, 'Plan').click();
  await button(page, 'Run').click();
}

async function confirm(page, name) {
  await button(page, name).click();
  await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
}

story(
  'a system job is submitted, tried on one canary, promoted and reverted in the browser',
  async () => {
    const cluster = await localCluster([]);
    const zones = { 'pi-1': 'attic', 'pi-2': 'attic', 'pi-3': 'garage' };
    await Promise.all(
      Object.entries(zones).map(([name, zone]) =>
        cluster.startAgent(name, ['--allow', 'raw_exec', '--datacenter', zone]),
      ),
    );
    const source = (release) => systemJob({ release, update: 'canary = 30\n    auto_revert = true' });
    const releases = () => cluster.processes().map(({ env }) => env.RELEASE);
    const allOn = (version) => Object.keys(zones).map((name) => `${name}: v${version}, healthy`);
    const page = await openUi(cluster);

    await tab(page, 'Jobs');
    await page.getByRole('link', { name: 'Run a job' }).first().click();
    await runInEditor(page, source('1.36'));
    await expectTiles(page, allOn(0));
    expect(await page.locator('.zone h3').allTextContents()).toEqual(['attic', 'garage']);

    await tab(page, 'Edit');
    await runInEditor(page, source('1.37').replace('200ms', '4s'));
    await expect
      .poll(() => page.locator('.clocks').innerText())
      .toMatch(/min_healthy_time.*healthy_deadline.*progress_deadline/s);
    await page.getByText('The canary is healthy, and the deployment requires manual promotion').waitFor();
    const canary = tiles(page).filter({ hasText: 'canary' });
    await expect.poll(() => canary.getAttribute('title')).toMatch(/v1, healthy, canary$/);
    expect(releases().sort()).toEqual(['1.36', '1.36', '1.37']);
    await expectAccessible(page);
    await shoot(page, 'job-canary');

    await button(page, 'Pause').click();
    await button(page, 'Resume').click();
    await button(page, 'Pause').waitFor();
    await button(page, 'Promote').click();
    await expectTiles(page, allOn(1));
    expect(releases()).toEqual(['1.37', '1.37', '1.37']);

    await tab(page, 'Versions');
    await expect.poll(() => page.getByRole('main').innerText()).toMatch(/RELEASE.*1\.36.*1\.37/s);
    await expectAccessible(page);
    await shoot(page, 'job-versions');
    await confirm(page, 'Revert to v0');
    await button(page, 'Promote').click();
    await expectTiles(page, allOn(2));
    expect(releases()).toEqual(['1.36', '1.36', '1.36']);

    await tab(page, 'Edit');
    await runInEditor(page, systemJob({ script: 'exit 1', update: 'canary = 30\n    auto_revert = true' }));
    await page.getByText('v3 was reverted, so v4 is v2 again.').waitFor();
    await expectTiles(page, allOn(4));

    expect(await tiles(page).evaluateAll((all) => all.map((tile) => tile.tabIndex))).toEqual([0, -1, -1]);
    await tiles(page).first().focus();
    await page.keyboard.press('ArrowRight');
    await page.keyboard.press('Enter');
    const placements = await cluster.api.get('/job/dns/placements');
    await page.waitForURL(`**/allocations/${placements.find(({ NodeName }) => NodeName === 'pi-2').AllocID}`);
  },
  180_000,
);

story(
  'markup stays text, a reader sees no action, and a writer can fail, retry and stop',
  async () => {
    const cluster = await localCluster(['pi-1']);
    await cluster.startAgent('bare', []);
    const name = '<img/src=x/onerror=alert(1)>';
    const source = systemJob({ name, update: 'health_check = "manual"' }).replace(
      'type = "system"',
      'type = "system"\n  meta {\n    owner = "<b>ops</b>"\n  }',
    );
    expect(await cluster.cli('job', 'run', '-detach', cluster.write('job.hcl', source))).toMatchObject({ code: 0 });
    const { SecretID: token } = await cluster.api.put('/acl/token', { Name: 'reader', Role: 'read-only' });
    const visit = async (page) => {
      await tab(page, 'Jobs');
      await page.getByRole('link', { name }).waitFor();
      await expectAccessible(page);
      await shoot(page, 'jobs');
      await tab(page, name);
      await expectTiles(page, ['pi-1: v0, starting']);
      return page;
    };

    const reader = await visit(await openUi(cluster, { token, width: 390, dark: true }));
    const main = reader.getByRole('main');
    expect(await main.getByRole('heading', { level: 1 }).innerText()).toBe(name);
    expect(await main.innerText()).toContain('<b>ops</b>');
    expect(await main.locator('img').count()).toBe(0);
    expect(await main.innerText()).toMatch(/Nodes left out.*raw_exec.*bare/s);
    expect(await main.getByRole('button').allInnerTexts()).toEqual([]);
    expect(await main.getByRole('link', { name: 'Edit' }).count()).toBe(0);
    await expectAccessible(reader);
    await shoot(reader, 'job-reader');

    const page = await visit(await openUi(cluster));
    await confirm(page, 'Fail');
    await main.getByText('Failed because an operator marked it as failed').waitFor();
    await button(page, 'Retry').click();
    await button(page, 'Pause').waitFor();
    await tab(page, 'Deployments');
    await expect.poll(() => page.getByRole('table').innerText()).toMatch(/running.*failed/s);
    await shoot(page, 'job-deployments');
    await tab(page, 'Allocations');
    await page.getByRole('link', { name: 'pi-1' }).first().waitFor();
    await shoot(page, 'job-allocations');
    await confirm(page, 'Stop');
    await expect.poll(() => cluster.processes()).toEqual([]);
  },
  180_000,
);

story(
  'on many nodes the tiles are small, the arrows move by rows, and one group can be promoted alone',
  async () => {
    const cluster = await localCluster([]);
    const { secret } = parseJoinToken(cluster.serverFile('agent.token'));
    const door = { url: cluster.url, secret, caCert: cluster.serverFile('ca.pem') };
    const sockets = await Promise.all(
      Array.from({ length: 90 }, (_, at) => joinScriptedAgent(door, `n-${at}`, `dc${Math.floor(at / 30)}`)),
    );
    onTestFinished(() => {
      for (const socket of sockets) socket.terminate();
    });
    const run = async (tag) => {
      const task = `task "app" {\n driver = "docker"\n config {\n image = "app:${tag}"\n }\n}`;
      const update = 'update {\n canary = 10\n max_parallel = 90\n min_healthy_time = "10ms"\n}';
      const JobHCL = `job "till" {\n type = "system"\n${update}\ngroup "api" {\n${task}\n}\ngroup "web" {\n${task}\n}\n}`;
      await cluster.api.put('/jobs', { Job: await cluster.api.put('/jobs/parse', { JobHCL }) });
    };
    const page = await openUi(cluster, { dark: true });
    const legends = async () =>
      (await page.locator('.legend').allInnerTexts()).map((text) =>
        text
          .match(/(v\d \w+|canary):\s+\d+/g)
          .join()
          .replace(/\s+/g, ' '),
      );
    await run(0);
    await page.goto('/ui/jobs/default/till');
    await expect.poll(legends).toEqual(['v0 healthy: 90', 'v0 healthy: 90']);
    await run(1);
    const onTrial = 'v0 waiting: 81,v1 healthy: 9,canary: 9';
    await expect.poll(legends).toEqual([onTrial, onTrial]);
    await button(page, 'Promote web').click();
    await expect.poll(legends).toEqual([onTrial, 'v1 healthy: 90']);
    await expectAccessible(page);
    await shoot(page, 'job-dense');

    const focused = () => page.locator('.tile:focus').boundingBox();
    await tiles(page).nth(2).focus();
    const above = await focused();
    await page.keyboard.press('ArrowDown');
    expect(await focused()).toMatchObject({ x: above.x, y: above.y + 32 });
    await page.keyboard.press('Tab');
    expect(await page.locator('.tile:focus').evaluate((tile) => tile.closest('nav').ariaLabel)).toBe('Tiles of web');
  },
  180_000,
);
