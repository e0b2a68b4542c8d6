import { existsSync, mkdirSync, readdirSync, rmdirSync, statSync, symlinkSync } from 'node:fs';
import { systemClock } from '@roost/shared/clock';
import { maxHostOutputLength } from '@roost/shared/host-update';
import { expect, test } from 'vitest';
import { identify } from '../../drivers/raw-exec/processes.ts';
import { commands, file, order, scratchHost, unit } from '../../testing/scratch-host.ts';

const files = [file('/etc/app.conf', 'new', 0o600)];
const succeeded = { outcome: 'succeeded', output: '' };
const failed = (step: string, text: string) => ({ step, outcome: 'failed', output: expect.stringContaining(text) });

test('files and units are applied, and what leaves the config gets back what the host first had', async () => {
  const host = scratchHost();
  symlinkSync('app.conf', `${host.root}/etc/link`);
  const before = host.state();
  const units = [
    unit('app.service', { isEnabled: false, restarts: true, dropIns: [{ name: 'a.conf', content: 'A' }] }),
    unit('new.service', { content: 'N', isEnabled: true, restarts: true }),
    unit('off.service', { isMasked: true }),
  ];
  await host.run(order({ files: [file('/etc/app.conf', 'between')], units }));
  expect(await host.run(order({ files: [...files, file('/etc/link', 'L', 0o4755)], units }))).toMatchObject(succeeded);
  expect(host.state()).toEqual({
    'etc/app.conf': '600 new',
    'etc/link': '4755 L',
    'etc/systemd': 'folder',
    'etc/systemd/system': 'folder',
    'etc/systemd/system/app.service.d': 'folder',
    'etc/systemd/system/app.service.d/a.conf': '644 A',
    'etc/systemd/system/new.service': '644 N',
    'etc/systemd/system/off.service': '-> /dev/null',
    'app.service.active': 'new',
    'new.service.active': 'new',
    'new.service.enabled': '',
  });

  expect(await host.run(order({ updates: commands('exit 1') }, true))).toMatchObject(succeeded);
  expect(host.state()).toEqual(before);
  await host.run(order({}));
  expect(readdirSync(`${host.folder}/contents`)).toEqual([]);
});

test("the host's own mask is lifted, and comes back", async () => {
  const host = scratchHost();
  mkdirSync(`${host.root}/etc/systemd/system`, { recursive: true });
  symlinkSync('/dev/null', `${host.root}/etc/systemd/system/off.service`);
  await host.run(order({ units: [unit('off.service', { isMasked: false })] }));
  expect(readdirSync(`${host.root}/etc/systemd/system`)).toEqual([]);
  await host.run(order({}));
  expect(host.state()['etc/systemd/system/off.service']).toBe('-> /dev/null');
});

test.runIf(process.getuid() === 0)("owners are looked up in the root folder's own tables", async () => {
  const host = scratchHost();
  host.write('etc/passwd', 'app:x:1234:1234::/:/bin/false\n');
  await host.run(order({ files: [{ ...files[0], user: 'app', group: '77' }] }));
  expect(statSync(`${host.root}/etc/app.conf`)).toMatchObject({ uid: 1234, gid: 77 });
  expect(await host.run(order({ files: [{ ...files[0], user: 'daemon' }] }))).toMatchObject(failed('apply', 'lacks'));
});

test.each([
  ['never', true, ['daemon-reload', 'restart app.service']],
  ['if-needed', false, ['daemon-reload', 'restart app.service']],
  ['if-needed', true, ['daemon-reload', 'reboot']],
  ['always', false, ['daemon-reload', 'reboot']],
] as const)('reboot %s, with the marker %s: %j', async (reboot, isMarked, log) => {
  const host = scratchHost();
  const updates = isMarked ? commands('cd "$ROOST_HOST_ROOT" && mkdir run && : > run/reboot-required') : [];
  const units = [unit('app.service', { restarts: true })];
  expect(await host.run(order({ reboot, updates, units }))).toMatchObject(succeeded);
  expect(host.log()).toEqual(log);
});

test.each([
  ['apply', '"50-app" exited with code 3.\nE: no', { updates: commands('echo E: no > /dev/stderr; exit 3') }, {}],
  ['apply', 'Job for app.service failed.', { files: [file('/etc/app.conf', 'broken')] }, {}],
  ['apply', 'EEXIST', { files: [...files, file('/etc/a', ''), file('/etc/a/b', '')] }, {}],
  ['reboot', 'exited with code 1.\ndenied', { reboot: 'always' }, { rebootCommand: 'echo denied; false' }],
  ['reboot', 'boot id is still the same', { reboot: 'always' }, { rebootCommand: 'true', rebootTimeoutMs: 200 }],
  ['verify', 'has booted with them', { reboot: 'always', verifications: commands('false', 500) }, {}],
] as const)('a failed %s says %j, once the host is as it was', async (step, text, content, settings) => {
  const host = scratchHost(settings);
  await host.run(order({ files: [file('/etc/app.conf', 'old'), file('/etc/kept', 'K')] }));
  const before = host.state();
  const units = [
    unit('app.service', { isEnabled: false, restarts: true }),
    unit('b.timer', { content: '', isEnabled: true }),
  ];
  const seen = [];
  const updater = await host.start({ onReport: (report) => seen.push({ report, state: host.state() }) });
  updater.follow(order({ files, units, ...content }));
  await expect.poll(() => seen.at(-1)?.report).toMatchObject(failed(step, text));
  expect(seen.at(-1).state).toEqual(before);
});

test('a failure is not reported while a file cannot go back', async () => {
  const host = scratchHost();
  const clock = { ...systemClock, after: (ms, callback) => systemClock.after(ms === 10_000 ? 20 : ms, callback) };
  const given = order({ files, updates: commands('rm etc/app.conf; mkdir etc/app.conf; false') });
  (await host.start({ clock })).follow(given);
  await expect.poll(() => host.reports.at(-1)?.output).toContain('Cannot put the previous files back');
  expect(host.reports.at(-1).outcome).toBe('pending');
  rmdirSync(`${host.root}/etc/app.conf`);
  expect(await host.ending(given)).toMatchObject(failed('apply', 'exited with code 1'));
  expect(host.read('etc/app.conf')).toBe('old');
});

test('a verify command is tried until it passes', async () => {
  const verifications = commands('test -e tried || { : > tried; false; }');
  expect(await scratchHost().run(order({ verifications }))).toMatchObject(succeeded);
});

test('a command that overruns is ended with its children, and only the end of its output is kept', async () => {
  const host = scratchHost();
  const script = 'sleep 600 & echo $! > pid; seq 200000; trap "echo cleaned up" TERM; wait';
  const { output } = await host.run(order({ updates: commands(script, 1500) }));
  expect(output).toMatch(/did not finish within 2s.*200000\ncleaned up$/s);
  expect(output.length).toBeLessThan(maxHostOutputLength);
  expect(identify(Number(host.read('pid')))).toBeUndefined();
});

test('a daemon that a command leaves behind does not hold the update up', async () => {
  const host = scratchHost();
  expect(await host.run(order({ updates: commands('sleep 600 & echo $! > pid') }))).toMatchObject(succeeded);
  expect(process.kill(Number(host.read('pid')), 'SIGKILL')).toBe(true);
});

test.each([
  [{ files: [file('/../outside/x', '')] }, 'leave out ".."'],
  [{ files: [file('etc/x', '')] }, 'Start it with "/"'],
  [{ files: [file('/etc/absolute/x', '')] }, 'leads out of the root folder'],
  [{ files: [file('/etc/relative/new/x', '')] }, 'leads out of the root folder'],
  [{ files: [file('/etc/dangling/x', '')] }, 'leads nowhere'],
  [{ files: [file('/units', '')] }, 'is a folder'],
  [{ files: [...files, file('/etc/inside/app.conf', '')] }, 'sets /etc/app.conf twice'],
  [{ units: [unit('../../../../outside/x.service', { content: '' })] }, 'not the name of a unit'],
])('%j is refused: %s', async (content, text) => {
  const host = scratchHost();
  mkdirSync(`${host.base}/outside`);
  const links = { absolute: `${host.base}/outside`, relative: '../../outside', dangling: '../../none', inside: '.' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, `${host.root}/etc/${name}`);
  const before = host.state();
  expect(await host.run(order(content))).toMatchObject(failed('apply', text));
  expect([host.state(), readdirSync(`${host.base}/outside`)]).toEqual([before, []]);
});

test('without consent, or under another root than before, nothing is touched', async () => {
  const [host, other] = [scratchHost(), scratchHost()];
  const content = { files, updates: commands(': > ran') };
  expect(await host.run(order(content), { isAllowed: false })).toMatchObject(failed('apply', '--allow host_updates'));
  expect([host.read('etc/app.conf'), existsSync(`${host.root}/ran`)]).toEqual(['old', false]);
  await host.run(order(content));
  expect(await host.run(order(content), { settings: other.settings })).toMatchObject(
    failed('apply', 'were made under'),
  );
  expect(other.read('etc/app.conf')).toBe('old');
});

test('a failing verify says what it last printed while it is tried again', async () => {
  const host = scratchHost();
  await host.run(order({ verifications: commands('test -e tried || { : > tried; echo not yet; false; }') }));
  expect(host.reports).toContainEqual(
    expect.objectContaining({ step: 'verify', outcome: 'pending', output: expect.stringContaining('not yet') }),
  );
});

test.each([
  ['boots again with the previous files', files, '', ['new', 'old'], 'has booted with them'],
  ['says so if it cannot boot again', files, '[ ! -s ../log ] || exit 1;', ['new'], 'has not booted with them'],
  ['stays up if only commands ran', [], '', ['old'], 'exited with code 1'],
])('a host that fails to verify after a reboot %s', async (_, files, guard, boots, text) => {
  const host = scratchHost({ rebootCommand: `${guard} echo $(cat etc/app.conf) >> ../log; echo $$ > ../boot_id` });
  const ending = await host.run(order({ files, reboot: 'always', verifications: commands('false', 500) }));
  expect([ending, host.log()]).toMatchObject([failed('verify', text), boots]);
});

test.each([
  ['mkdir run; : > run/reboot-required', ['reboot', 'reboot']],
  ['true', []],
])('a rollback reboots if the update did: %s', async (script, log) => {
  const host = scratchHost({ rebootCommand: 'echo reboot >> ../log; rm -f run/*; echo $$ > ../boot_id' });
  await host.run(order({ files, reboot: 'if-needed', updates: commands(script) }));
  await host.run(order({ reboot: 'if-needed' }, true));
  expect(host.log()).toEqual(log);
});
