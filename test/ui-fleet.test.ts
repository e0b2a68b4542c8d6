import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { expectAccessible, hasChromium, openUi, shoot } from './support/browser.ts';
import { localCluster, quickHeartbeats } from './support/local-cluster.ts';
import { serverGroup } from './support/server-group.ts';
import { simulatedHost } from './support/simulated-host.ts';
import { systemJob } from './support/system-job.ts';

const lacksEtcd = !(await hasEtcd());
const markup = '<img src=x onerror=alert(1)>';
const service = `service {\n name = "dns"\n provider = "nomad"\n tags = ["${markup}"]\n}`;
const dns = (release: string, script?: string) => systemJob({ release, script, update: 'canary = 50', group: service });

const main = (page: Page) => page.getByRole('main');
const sees = (page: Page, text: string | RegExp) => main(page).getByText(text).first().waitFor();
const press = (page: Page, name: string) => main(page).getByRole('button', { name, exact: true }).first().click();
const confirm = (page: Page, name: string) => page.getByRole('dialog').getByRole('button', { name }).click();
const follow = (page: Page, name: string) => main(page).getByRole('link', { name, exact: true }).first().click();
const visit = (page: Page, name: string) =>
  page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name }).click();

async function review(page: Page, name: string) {
  expect(await main(page).locator('img').count()).toBe(0);
  await expectAccessible(page);
  await shoot(page, name);
}

describe.skipIf(!hasChromium)('in a browser', { timeout: 240_000 }, () => {
  test('a new cluster is joined, promoted, labelled, drained and purged', async () => {
    const cluster = await localCluster([], quickHeartbeats);
    const page = await openUi(cluster);
    await sees(page, 'Single server');
    expect(await main(page).innerText()).not.toMatch(/roost1\.|Needs attention/);
    await press(page, 'Show the join line');
    for (const line of cluster.daemons.get('server').stdout.trim().split('\n')) await sees(page, line);
    await review(page, 'overview-new');

    const flags = ['--allow', 'raw_exec', '--meta', `note=${markup}`];
    await Promise.all([cluster.startAgent('a', flags), cluster.startAgent('b')]);
    await sees(page, '2 nodes joined');
    const run = async (text: string) =>
      cluster.api.put('/jobs', { Job: await cluster.api.put('/jobs/parse', { JobHCL: text }) });
    const deployment = (job = 'dns') => cluster.api.get<any>(`/job/${job}/deployment`);
    await run(dns('1'));
    await expect.poll(deployment).toMatchObject({ Status: 'successful' });
    await sees(page, 'Nothing needs your attention');
    await run(dns('2'));
    await run(systemJob({ name: 'far', group: 'constraint {\n attribute = "${node.class}"\n value = "gpu"\n}' }));
    await sees(page, 'Awaits promotion');
    await sees(page, 'has no node to run on');
    await sees(page, '2 allocations running');
    await review(page, 'overview');
    await press(page, 'Promote');
    await expect.poll(deployment).toMatchObject({ JobVersion: 1, Status: 'successful' });

    await visit(page, 'Services');
    await sees(page, '2 of 2 healthy');
    await review(page, 'services');
    await follow(page, 'dns');
    await main(page)
      .getByRole('row', { name: /^a healthy/ })
      .getByText(markup)
      .waitFor();
    await review(page, 'service');

    await visit(page, 'Nodes');
    await sees(page, `note=${markup}`);
    await review(page, 'nodes');
    await page.getByLabel('Filter nodes').fill('READY note=');
    await sees(page, '1 of 2');
    await follow(page, 'a');
    await page.getByLabel('New label').fill('bad key=1');
    await page.keyboard.press('Enter');
    await sees(page, "does not have a label's name");
    await page.getByLabel('New label').fill('rack=r=1');
    await page.keyboard.press('Enter');
    await sees(page, 'r=1');
    await sees(page, markup);
    await main(page).locator('canvas').nth(1).waitFor();
    await review(page, 'node');
    await press(page, 'Remove');
    await confirm(page, 'Remove');
    await expect.poll(async () => (await cluster.node('a')).Labels).toEqual({ rack: 'r=1' });

    const runService = async (name: string, group: string) => {
      await run(systemJob({ name, group }).replace('"system"', '"service"'));
      await expect.poll(() => deployment(name)).toMatchObject({ Status: 'successful' });
    };
    await runService('pinned', 'constraint {\n attribute = "${node.unique.name}"\n value = "a"\n}');
    await press(page, 'Drain');
    await expectAccessible(page);
    await confirm(page, 'Start the drain');
    await sees(page, 'pinned.main[0]');
    await review(page, 'node-draining');
    await cluster.api.delete('/job/pinned');
    await sees(page, 'Its last drain finished');
    const nodesAtWork = () => cluster.processes().map(({ env }) => env.NODE);
    await expect.poll(nodesAtWork).toEqual(['b']);
    await press(page, 'Mark eligible');
    await expect.poll(() => nodesAtWork().sort()).toEqual(['a', 'b']);

    await visit(page, 'Overview');
    await runService('once', 'reschedule {\n attempts = 0\n unlimited = false\n}');
    process.kill(cluster.processes().find(({ env }) => env.NOMAD_JOB_NAME === 'once').pid);
    await sees(page, 'Gave up');
    await press(page, 'Restart');
    await confirm(page, 'Restart');
    await expect.poll(() => deployment('once')).toMatchObject({ JobVersion: 1, Status: 'successful' });
    await run(dns('3', 'exit 1'));
    await sees(page, 'Rollout failed');
    await press(page, 'Revert to version 1');
    await confirm(page, 'Revert to version 1');
    await expect.poll(deployment).toMatchObject({ JobVersion: 3 });

    await cluster.kill('b');
    await sees(page, 'Node down');
    await follow(page, 'b');
    await press(page, 'Purge');
    await confirm(page, 'Purge');
    await page.waitForURL('/ui/nodes');
    expect(await cluster.node('b')).toBeUndefined();
  });

  test('a variable is created, revealed and edited, and a change made meanwhile is not lost', async () => {
    const cluster = await localCluster([]);
    const items = async () => (await cluster.api.get<any>('/var/app/db')).Items;
    const page = await openUi(cluster, { dark: true });
    await visit(page, 'Variables');
    await follow(page, 'New variable');
    await page.getByLabel('Path').fill('app/db');
    await page.getByLabel('Key 1').fill('password');
    await page.getByLabel('Value 1').fill(markup);
    await review(page, 'variable-new');
    await press(page, 'Create');
    await sees(page, 'hidden until you reveal');
    expect(await page.content()).not.toContain('onerror');
    await press(page, 'Reveal');
    await sees(page, markup);
    await review(page, 'variable');

    // From here on, the page's list of variables lags behind the server.
    await page.route(/\/v1\/vars\?/, (route) => sleep(1000).then(() => route.continue()));
    await press(page, 'Edit');
    await page.getByLabel('Value 1').fill('mine');
    await cluster.api.put('/var/app/db', { Items: { password: 'theirs' } });
    await press(page, 'Save');
    await sees(page, 'Someone changed or deleted this variable');
    expect(await items()).toEqual({ password: 'theirs' });
    const overrule = page.getByLabel('Save mine over their change');
    expect(await overrule.isChecked()).toBe(false);
    await review(page, 'variable-edit');
    await overrule.check();
    await cluster.api.put('/var/app/db', { Items: { password: 'theirs again' } });
    await press(page, 'Save');
    await expect.poll(() => overrule.isChecked()).toBe(false);
    expect(await items()).toEqual({ password: 'theirs again' });
    await overrule.check();
    await press(page, 'Save');
    await expect.poll(items).toEqual({ password: 'mine' });
    await page.unrouteAll({ behavior: 'wait' });

    await visit(page, 'Variables');
    await sees(page, 'app/db');
    await review(page, 'variables');
    await follow(page, 'app/db');
    await press(page, 'Delete');
    await confirm(page, 'Delete');
    await sees(page, 'There are no variables');
  });

  test('a degraded pool shows its output and is rolled back, but not by a read-only token', async () => {
    const cluster = await localCluster([]);
    const host = await simulatedHost(cluster, 'a');
    const { api } = cluster;
    const apply = (content: string) => {
      const verify = `verify {\n command = "grep good etc/app.conf || { echo '${markup}'; false; }"\n timeout = "1s"\n}`;
      const Text = `host_config "50-app" {\n file "/etc/app.conf" { content = "${content}" }\n ${verify}\n}`;
      return api.put('/apply', { Files: [{ Name: 'app.hcl', Text }] });
    };
    const status = async () => (await api.get<any>('/node/pool/default')).Status;
    await api.put('/namespace/other', {});
    const nightly = 'node_pool "nightly" {\n window {\n days = ["Sat"]\n start = "03:00"\n duration = "1h"\n }\n}';
    await api.put('/apply', { Files: [{ Name: 'pool.hcl', Text: nightly }] });
    await api.put('/var/app/db', { Items: { password: 'secret' } });
    await api.put('/var/hidden?namespace=other', { Items: { password: 'secret' } });
    await apply('good');
    await expect.poll(status).toMatchObject({ Updated: true });
    await apply('bad');

    const { SecretID } = await api.put<any>('/acl/token', {
      Name: 'guest',
      Role: 'read-only',
      Namespaces: ['default'],
    });
    const guest = await openUi(cluster, { token: SecretID });
    const offersNothingAt = async (text: string) => {
      await sees(guest, text);
      await expect.poll(() => main(guest).getByText('Loading…').count()).toBe(0);
      const offers = main(guest).locator('button:not(.command button), form, a.primary, [role=alert]');
      expect(await offers.allInnerTexts()).toEqual([]);
    };
    await offersNothingAt('Degraded');
    await follow(guest, 'Pool default');
    await offersNothingAt('Nodes, in the order of their turns');
    expect(await main(guest).innerText()).not.toContain('Output of failed steps');
    await follow(guest, 'a');
    await offersNothingAt('Its host update failed');
    for (const [name, text] of Object.entries({
      Nodes: 'Datacenter',
      Pools: 'Any time',
      Servers: 'One server is enough',
      Services: 'No service is registered',
      Variables: 'app/db',
    })) {
      await visit(guest, name);
      await offersNothingAt(text);
    }
    expect(await main(guest).innerText()).not.toContain('hidden');
    await follow(guest, 'app/db');
    await offersNothingAt('Only an admin');
    await guest.close();

    const page = await openUi(cluster);
    await main(page).getByRole('button', { name: 'Retry degraded nodes' }).waitFor();
    await visit(page, 'Pools');
    await press(page, 'Pause');
    await main(page).getByRole('button', { name: 'Unpause' }).waitFor();
    await sees(page, /(Opens|Closes) in \d+[dhms]/);
    await review(page, 'pools');
    await follow(page, 'default');
    await main(page).locator('pre', { hasText: markup }).waitFor();
    await review(page, 'pool');
    await press(page, 'Unpause');
    await press(page, 'Skip');
    await confirm(page, 'Skip');
    await main(page)
      .getByRole('row', { name: /^a skipped/ })
      .waitFor();
    await press(page, 'Retry');
    await main(page)
      .getByRole('row', { name: /^a degraded/ })
      .waitFor();
    await press(page, 'Roll back');
    await confirm(page, 'Roll back');
    await expect.poll(status).toMatchObject({ Updated: true, Degraded: false });
    expect(host.read('etc/app.conf')).toBe('good');
  });

  test.skipIf(lacksEtcd)('a standby counts down in its zone, and two servers have no spare', async () => {
    const group = await serverGroup({ enable_redundancy_zones: true, server_stabilization_time: '10m' }, [
      '--zone',
      'east',
    ]);
    await group.join('second', ['--zone', 'west']);
    const page = await openUi(group);
    await sees(page, 'Needs attention');
    await sees(page, 'No spare server');
    await follow(page, 'See the servers');
    const west = main(page).locator('section', { hasText: 'Zone west' });
    await west.getByRole('row', { name: /^second Standby .* stay healthy for another \d+m/ }).waitFor();
    const first = await west.locator('time').innerText();
    await expect.poll(() => west.locator('time').innerText()).not.toBe(first);
    await review(page, 'servers');
  });
});
