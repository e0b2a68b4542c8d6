import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { refuseUnfitHost } from './host.ts';
import { type Daemon, install } from './install.ts';
import { uninstall } from './uninstall.ts';

const daemon: Daemon = {
  role: 'agent',
  tokenVariable: 'ROOST_JOIN_TOKEN',
  inherits: [],
  needs: async () => ({ reads: [], writes: [], needsLowPorts: true, runsCommands: false }),
  greeting: async () => [],
};

/** A host whose systemd is a list of what it was told. */
function hostWhere(subState: string) {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'roost-install-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const programFolder = path.join(folder, 'program');
  mkdirSync(programFolder);
  writeFileSync(path.join(programFolder, 'roost.js'), '');
  const told: string[] = [];
  const run = async (...words: string[]) => {
    if (words[0] === 'journalctl') return 'Error: Another Roost process is using it.\n';
    if (words[1] === 'show') return `${subState}\n`;
    told.push(words.join(' '));
    return '';
  };
  const order = { flags: {}, token: undefined, programFolder, isOnlyPrinting: false };
  return { host: { root: path.join(folder, 'root'), isLive: true, run }, order, told };
}

test('an install enables and restarts the unit, and an uninstall stops it', async () => {
  const { host, order, told } = hostWhere('running');
  await install(host, daemon, order);
  expect(told.splice(0)).toEqual([
    'systemctl daemon-reload',
    'systemctl enable roost-agent.service',
    'systemctl restart roost-agent.service',
  ]);
  await uninstall(host, { role: undefined });
  expect(told.slice(0, 2)).toEqual(['systemctl disable --now roost-agent.service', 'systemctl daemon-reload']);
});

test("a service that ends at once fails the install, with the service's own words", async () => {
  const { host, order } = hostWhere('auto-restart');
  await expect(install(host, daemon, order)).rejects.toThrow(/and then ended.\nError: Another Roost process/);
});

test('a host without systemd, and a user who is not root, are told what is missing', () => {
  expect(() => refuseUnfitHost('roost uninstall', { isRoot: false, hasSystemd: false })).toThrow('needs systemd');
  expect(() => refuseUnfitHost('roost uninstall', { isRoot: false, hasSystemd: true })).toThrow('needs root');
  expect(() => refuseUnfitHost('roost uninstall', { isRoot: true, hasSystemd: true })).not.toThrow();
});
