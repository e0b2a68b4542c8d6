import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commands, file, order, scratchHost, unit } from '../../testing/scratch-host.ts';

type ScratchHost = ReturnType<typeof scratchHost>;

const content = {
  files: [file('/etc/app.conf', 'new'), file('/etc/more/x', 'X')],
  units: [unit('app.service', { isEnabled: false, restarts: true })],
  updates: commands('true'),
  reboot: 'always' as const,
};

/** Runs an order, dying just before (even) or after (odd) a write of the journal. Says whether it got that far. */
async function crashAt(point: number, host: ScratchHost, given) {
  let passed = 0;
  const pass = () => {
    if (passed++ < point) return;
    void updater.close();
    throw new Error('crashed');
  };
  const updater = await host.start({}, (journal) => ({
    current: journal.current,
    async record(change) {
      pass();
      await journal.record(change);
      pass();
    },
  }));
  updater.follow(given);
  await expect.poll(() => passed > point || host.reports.some(({ outcome }) => outcome !== 'pending')).toBe(true);
  await updater.close();
  return passed > point;
}

test.each([
  [
    'succeeded',
    'true',
    { 'etc/app.conf': '644 new', 'etc/more': 'folder', 'etc/more/x': '644 X', 'app.service.active': 'old' },
  ],
  ['failed', 'false', undefined],
])(
  'an update has %s, with no needless reboot, after a crash on either side of any record',
  async (outcome, check, state) => {
    let point = 0;
    for (let hasCrashed = true; hasCrashed; point++) {
      const host = scratchHost();
      const before = host.state();
      const given = order({ ...content, verifications: commands(check, 1000) });
      hasCrashed = await crashAt(point, host, given);
      // Once it has been reported, no server repeats the order.
      const updater = await host.start();
      updater.follow(host.reports.length > 0 ? undefined : given);
      expect([point, (await host.ending(given)).outcome, host.state()]).toEqual([point, outcome, state ?? before]);
      expect(host.log().filter((line) => line === 'reboot')).toHaveLength(state ? 1 : 2);
      await updater.close();
      if (!state) continue;
      await host.run(order({}));
      expect(host.state()).toEqual(before);
    }
    expect(point).toBeGreaterThan(30);
  },
);

async function interrupt(host: ScratchHost, given) {
  const updater = await host.start();
  updater.follow(given);
  await expect.poll(host.log).toContain('start');
  await updater.close();
}

test('a crash between two files, with one half written, is repaired', async () => {
  const host = scratchHost();
  const given = order({ files: content.files, updates: commands('echo start >> ../log; sleep 0.3') });
  await interrupt(host, given);
  host.write('etc/app.conf', 'old');
  host.write('etc/.roost-update.tmp', 'ne');
  await host.run(given);
  expect([host.read('etc/app.conf'), existsSync(`${host.root}/etc/.roost-update.tmp`)]).toEqual(['new', false]);
});

test('a command that outlives its agent finishes, output and all, before its repeat starts', async () => {
  const host = scratchHost();
  const given = order({ updates: commands('set -e; echo start >> ../log; sleep 0.5; seq 99999; echo end >> ../log') });
  await interrupt(host, given);
  await host.run(given);
  expect(host.log()).toEqual(['start', 'end', 'start', 'end']);
});

test('one that hangs is ended at its timeout, before its repeat starts', async () => {
  const host = scratchHost();
  const script =
    'echo start >> ../log; [ -e ran ] && exit; : > ran; trap "echo ended >> ../log" TERM; sleep 600 & wait';
  const given = order({ updates: commands(script, 1500) });
  await interrupt(host, given);
  expect((await host.run(given)).outcome).toBe('succeeded');
  expect(host.log()).toEqual(['start', 'ended', 'start']);
});

test('a command that always takes the agent down is given up', async () => {
  const host = scratchHost();
  const given = order({ files: content.files, updates: commands('echo start >> ../log; sleep 0.4') });
  for (let count = 0; count < 5; count++) {
    host.write('../log', '');
    await interrupt(host, given);
  }
  expect((await host.run(given)).output).toContain('interrupted 5 times');
  expect(host.read('etc/app.conf')).toBe('old');
});

test('an agent that comes back without consent says so, and finishes once it has it', async () => {
  const host = scratchHost();
  const given = order({ updates: commands('echo start >> ../log; sleep 0.3') });
  await interrupt(host, given);
  const updater = await host.start({ isAllowed: false });
  updater.follow(given);
  await expect.poll(() => host.reports.at(-1).output).toContain('--allow host_updates');
  await updater.close();
  expect((await host.run(given)).outcome).toBe('succeeded');
});
