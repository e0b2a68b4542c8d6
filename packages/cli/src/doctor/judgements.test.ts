import { expect, test } from 'vitest';
import { judgeClock, judgeSkew } from './clock.ts';
import { judgeRoom } from './disk.ts';
import { explainSilence, judgeEngine } from './docker.ts';
import { judgeDynamicPorts } from './ports.ts';

const gib = 1024 ** 3;
const nowMs = Date.parse('2030-01-01T00:00:00Z');
const engine = { Version: '24.0.7', ApiVersion: '1.43', MemoryLimit: true, OSType: 'linux' };
const withFix = (level, fix) => ({ level, fix: expect.stringContaining(fix) });
const fine = { level: 'ok' };

test.each([
  ['a current engine', {}, [fine]],
  ['an old engine', { ApiVersion: '1.39' }, [fine, withFix('problem', 'Docker 20.10')]],
  ['Windows containers', { OSType: 'windows' }, [fine, withFix('problem', 'Linux containers')]],
  ['a Raspberry Pi with no memory cgroup', { MemoryLimit: false }, [fine, withFix('warning', 'cgroup_enable=memory')]],
  ['something else on the socket', { ApiVersion: undefined }, [withFix('problem', 'DOCKER_HOST')]],
])('Docker: %s', (_, facts, findings) => {
  expect(judgeEngine('docker.sock', { ...engine, ...facts })).toMatchObject(findings);
});

test.each([
  [undefined, 'restart docker'],
  [new Error('Cannot reach it', { cause: new Error('connect EACCES') }), 'usermod -aG docker'],
  [new Error('connect ECONNREFUSED'), 'enable --now docker'],
])('an engine that is silent with %s has its own fix', (error, fix) => {
  expect(explainSilence('docker.sock', error)).toMatchObject(withFix('problem', fix));
});

test.each([
  [4 * gib, 16 * gib, 50_000, fine],
  [6 * gib, 2000 * gib, undefined, fine],
  [0.4 * gib, 4 * gib, 50_000, withFix('warning', 'image prune')],
  [0.01 * gib, 16 * gib, 50_000, withFix('problem', 'image prune')],
  [4 * gib, 16 * gib, 12, withFix('problem', "du --inodes -x '/my data'")],
])('a disk with %d bytes free of %d, and %s inodes', (freeBytes, totalBytes, freeInodes, finding) => {
  expect(judgeRoom('/my data', { freeBytes, totalBytes, freeInodes })).toMatchObject(finding);
});

test.each([
  ['is right', {}, 'ok'],
  ['cannot be asked about', { isSynchronised: undefined }, 'ok'],
  ['runs free', { isSynchronised: false }, 'warning'],
  ['is behind its own files', { lastWriteMs: nowMs + 3_600_000 }, 'warning'],
  ['is in 1970', { nowMs: 60_000 }, 'problem'],
])('a clock that %s', (_, facts, level) => {
  expect(judgeClock({ nowMs, lastWriteMs: nowMs, isSynchronised: true, ...facts }).level).toBe(level);
});

test("a clock is compared with the server's, which may not tell its own", () => {
  expect(judgeSkew('hub', nowMs, nowMs + 2000)).toEqual([]);
  expect(judgeSkew('hub', Number.NaN, nowMs)).toEqual([]);
  expect(judgeSkew('hub', nowMs, nowMs - 90_000)[0].message).toBe("This host's clock is 1m30s behind that of hub.");
});

test("tasks' ports must not be those of outgoing connections", () => {
  const tasks = { min: 20_000, max: 32_000 };
  expect(judgeDynamicPorts(tasks, { min: 32_768, max: 60_999 })).toMatchObject(fine);
  expect(judgeDynamicPorts(tasks, { min: 1024, max: 65_535 })).toMatchObject(withFix('warning', '20000-32000'));
});
