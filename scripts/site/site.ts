import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses, readProcessFile } from '@roost/agent/drivers/process-table';
import { type Api, apiAt } from '@roost/cli/client/api';
import type { Target } from '@roost/cli/client/target';
import { readServerFile, targetIn } from './server-files.ts';

export interface Daemon {
  readonly child: ChildProcess;
  readonly closed: Promise<unknown>;
  /** The end of what it has printed. */
  output: string;
}

export interface ListedNode {
  readonly ID: string;
  readonly Name: string;
  readonly Status: string;
}

/** Real servers and agents on loopback, in a folder of their own. The first server is named "server". */
export class Site {
  readonly folder = mkdtempSync(path.join(os.tmpdir(), 'roost-site-'));
  readonly daemons = new Map<string, Daemon>();
  readonly engineSocket = path.join(this.folder, 'engine.sock');
  readonly program: string;
  readonly #env: object;

  constructor(program: string, env: object = {}) {
    this.program = program;
    this.#env = env;
  }

  get target(): Target {
    return targetIn(this.dataDir('server'));
  }

  get api(): Api {
    return apiAt(this.target);
  }

  /** A copy of the program that calls itself another version. */
  programAs(version: string): string {
    const folder = path.join(this.folder, `roost-${version}`);
    cpSync(path.dirname(this.program), folder, { recursive: true });
    const manifest = path.join(folder, 'package.json');
    writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, 'utf8')), version }));
    return path.join(folder, path.basename(this.program));
  }

  dataDir(name: string): string {
    return path.join(this.folder, name);
  }

  serverFile(name: string): string {
    return readServerFile(this.dataDir('server'), name);
  }

  async startServer(name = 'server', flags: readonly string[] = []): Promise<void> {
    const place = ['--name', name, '--data-dir', this.dataDir(name), '--bind', '127.0.0.1', '--port', '0'];
    const server = this.#start(name, [this.program, 'server', ...place, ...flags]);
    await until(`${name} to start`, () => /^roost agent /m.test(server.output), server);
  }

  /** A stand-in for Docker, whose containers run nothing. */
  async startEngine(): Promise<void> {
    const engine = this.#start('engine', ['--import', 'tsx', 'scripts/site/engine.mjs', this.engineSocket]);
    await until('the engine to start', () => existsSync(this.engineSocket), engine);
  }

  async startAgent(
    name: string,
    flags: readonly string[],
    options: { url?: string; env?: object; program?: string } = {},
  ): Promise<ListedNode> {
    const join = ['--server', options.url ?? this.serverFile('address'), '--token', this.serverFile('agent.token')];
    const place = ['--name', name, '--data-dir', this.dataDir(name), '--advertise', '127.0.0.1', '--routing', 'off'];
    const agent = this.#start(
      name,
      [options.program ?? this.program, 'agent', ...join, ...place, ...flags],
      options.env,
    );
    const find = async (): Promise<ListedNode | undefined> =>
      (await this.api.get<ListedNode[]>('/nodes')).find((node) => node.Name === name && node.Status === 'ready');
    return until(`${name} to join`, find, agent);
  }

  async stop(name: string, signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    const daemon = this.daemons.get(name);
    this.daemons.delete(name);
    daemon?.child.kill(signal);
    await daemon?.closed;
  }

  /** Tasks outlive their agents, so they are known by their environment. */
  taskPids(agent = ''): number[] {
    const mark = `NOMAD_ALLOC_DIR=${path.join(this.folder, agent)}/`;
    return listProcesses().flatMap(({ pid }) => (readProcessFile(pid, 'environ').includes(mark) ? [pid] : []));
  }

  async close(): Promise<void> {
    await Promise.all([...this.daemons.keys()].map((name) => this.stop(name, 'SIGKILL')));
    await until('the tasks to end', () => this.taskPids().filter(kill).length === 0);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  #start(name: string, args: readonly string[], env?: object): Daemon {
    const own = { PATH: process.env.PATH, HOME: this.folder, DOCKER_HOST: `unix://${this.folder}/no-engine.sock` };
    const child = spawn(process.execPath, args, {
      env: { ...own, ...this.#env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const daemon = { child, closed: once(child, 'close'), output: '' };
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        daemon.output = (daemon.output + text).slice(-20_000);
      });
    }
    this.daemons.set(name, daemon);
    return daemon;
  }
}

const patienceMs = 90_000;

export async function until<T>(what: string, look: () => T | Promise<T>, daemon?: Daemon): Promise<NonNullable<T>> {
  for (const startMs = performance.now(); performance.now() - startMs < patienceMs; await sleep(250)) {
    const found = await look();
    if (found) return found;
    if (daemon && daemon.child.exitCode !== null) break;
  }
  throw new Error(`Gave up waiting for ${what}.\n${daemon?.output ?? ''}`.trim());
}

function kill(pid: number): boolean {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}
