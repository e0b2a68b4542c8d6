import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync, rmSync, writeSync } from 'node:fs';
import path from 'node:path';
import { inject, onTestFailed, onTestFinished } from 'vitest';
import { Run } from './local-cluster.ts';
import { ServerGroup } from './server-group.ts';

const isRoot = process.getuid() === 0;
const unshare = [...(isRoot ? [] : ['--map-root-user']), '--mount'];

export const canMount = spawnSync('unshare', [...unshare, 'mount', '-t', 'tmpfs', 'none', '/dev/shm']).status === 0;
if (!canMount) console.warn('Skipping the tests of full disks: this user cannot mount a tmpfs in a namespace.');

/** A cluster in which one daemon has its data on a tmpfs. It is cleaned up when the running test ends. */
export async function smallDiskCluster(victim: string, sizeMiB: number) {
  const cluster = new SmallDiskCluster(victim, sizeMiB);
  onTestFinished(() => cluster.close());
  onTestFailed(() => {
    for (const [name, { output }] of cluster.daemons) console.error(`--- ${name}\n${output.slice(-4000)}`);
  });
  await cluster.holder.says('mounted');
  return cluster;
}

class SmallDiskCluster extends ServerGroup {
  /** Keeps a mount namespace alive, and ends with this process at the latest. */
  readonly holder: Run;
  /** Makes the victim's next start send stdout and stderr to a file on its disk. */
  logsToDisk = false;
  readonly #victim: string;
  readonly #disk = path.join(this.folder, 'disk');
  readonly #runs: Run[] = [];

  constructor(victim: string, sizeMiB: number) {
    super();
    this.#victim = victim;
    mkdirSync(this.#disk);
    const script = `mount -t tmpfs -o size=${sizeMiB}m none "$0" && mount -t tmpfs none /dev/shm && echo mounted && exec cat`;
    this.holder = new Run(spawn('unshare', [...unshare, 'sh', '-c', script, this.#disk]));
  }

  override get api() {
    return this.apiOf(this.running[0] ?? 'server');
  }

  /** The server's pointer to its data leads nowhere outside the namespace. */
  override cli(...args: string[]) {
    return this.cliAt('server', ...args);
  }

  /** Where this process, outside the namespace, finds a file on the disk. */
  onDisk(name: string) {
    return path.join(`/proc/${this.holder.child.pid}/root`, this.#disk, name);
  }

  override dataDir(name: string) {
    return name === this.#victim ? this.onDisk('data') : super.dataDir(name);
  }

  override spawn(args: string[], options = {}) {
    if (!args.includes(this.onDisk('data'))) return super.spawn(args, options);
    const inside = args.map((arg) => (arg === this.onDisk('data') ? path.join(this.#disk, 'data') : arg));
    const redirect = this.logsToDisk ? ['sh', '-c', 'exec "$@" >>"$0" 2>&1', path.join(this.#disk, 'log')] : [];
    const guard = args[0] === 'agent' ? ['--routing', 'off'] : [];
    const command = ['env', '-C', this.folder, ...redirect, process.execPath, inject('roost'), ...inside, ...guard];
    const run = new Run(spawn('nsenter', [...this.#entering, ...command], { env: this.env }));
    this.#runs.push(run);
    return run;
  }

  /** Takes every free block. Call it again to take what has been freed since. */
  fill() {
    const file = openSync(this.onDisk('filler'), 'a');
    try {
      for (const block = Buffer.alloc(1024 * 1024); ; ) writeSync(file, block);
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    } finally {
      closeSync(file);
    }
  }

  free() {
    rmSync(this.onDisk('filler'));
  }

  /** A mount on top, since the kernel will not remount on request what has files open. Those stay writable. */
  makeReadOnly() {
    execFileSync('nsenter', [...this.#entering, 'mount', '--bind', '-o', 'ro', this.#disk, this.#disk]);
  }

  makeWritable() {
    execFileSync('nsenter', [...this.#entering, 'mount', '-o', 'remount,bind,rw', this.#disk]);
  }

  override async close() {
    await Promise.all(this.#runs.map((run) => run.kill()));
    await this.holder.kill();
    await super.close();
  }

  get #entering() {
    return [
      '--target',
      String(this.holder.child.pid),
      ...(isRoot ? [] : ['--user', '--preserve-credentials']),
      '--mount',
    ];
  }
}

export const diskFaults = [
  { name: 'full', cause: 'the disk is full', fix: 'Free some room', begin: 'fill', end: 'free' },
  { name: 'read-only', cause: 'is read-only', fix: 'replace the disk', begin: 'makeReadOnly', end: 'makeWritable' },
] as const;
