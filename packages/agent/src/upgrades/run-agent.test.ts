import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createLogger } from '@roost/shared/log';
import { roostVersion } from '@roost/shared/version';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startAgent } from '../agent.ts';
import { fetchProgram } from './fetch-program.ts';
import { runAgent } from './run-agent.ts';

vi.mock('../agent.ts', () => ({ startAgent: vi.fn() }));
vi.mock('./fetch-program.ts', () => ({ fetchProgram: vi.fn() }));

test('an order to stay at the running version ends the download of another', async () => {
  const dataDir = mkdtempSync(path.join(tmpdir(), 'roost-upgrade-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const started = new Promise<any>((resolve) => {
    vi.mocked(startAgent).mockImplementation(async (_settings, _log, upgrades) => {
      resolve(upgrades);
      return { failed: new Promise(() => {}), close: async () => {} };
    });
  });
  const downloading = new Promise<AbortSignal>((resolve) => {
    vi.mocked(fetchProgram).mockImplementation((_program, _folder, _link, signal) => {
      resolve(signal);
      return new Promise(() => {});
    });
  });
  let stop: () => void;
  const stopped = new Promise<void>((resolve) => (stop = resolve));
  const running = runAgent({ dataDir, servers: [], consents: ['upgrades'] }, createLogger('test', 'silent'), stopped);

  const upgrades = await started;
  upgrades.attach({ sendFacts() {} });
  await upgrades.follow({ attemptId: 'forward', version: '999.0.0', sha256: 'a'.repeat(64) });
  const download = await downloading;
  expect(download.aborted).toBe(false);
  await upgrades.follow({ attemptId: 'back', version: roostVersion });
  expect(download.aborted).toBe(true);

  stop();
  expect(await running).toBe(0);
});
