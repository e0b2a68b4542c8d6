import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, apiAt } from '@roost/cli/client/api';

export interface Server {
  readonly name: string;
  readonly child: ChildProcess;
  readonly closed: Promise<unknown>;
}

interface Health {
  readonly Servers: readonly { Name: string; Voter: boolean; Healthy: boolean; Leader: boolean }[];
}

const patienceMs = 90_000;

/** Servers of a fresh bundle on loopback, with default settings. The first founds the cluster and the others join. */
export class ServerProcesses {
  readonly program: string;
  readonly #folder: string;
  readonly #running = new Map<string, Server>();
  #founder: string | undefined;

  /** `PROGRAM` names another build to measure. */
  static async build(): Promise<ServerProcesses> {
    const folder = await mkdtemp(path.join(os.tmpdir(), 'roost-bench-'));
    if (process.env.PROGRAM) return new ServerProcesses(folder, process.env.PROGRAM);
    const dist = path.join(folder, 'dist');
    // In a process of its own, since esbuild cannot run from inside the benchmarks' bundle.
    execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts', dist], { stdio: 'inherit' });
    return new ServerProcesses(folder, path.join(dist, 'roost.js'));
  }

  private constructor(folder: string, program: string) {
    this.#folder = folder;
    this.program = program;
  }

  async start(name: string, port = '0'): Promise<Server> {
    this.#founder ??= name;
    const flags = ['--name', name, '--data-dir', this.dataDirOf(name), '--bind', '127.0.0.1', '--port', port];
    if (name !== this.#founder) flags.push('--join', this.#read('address'), '--token', this.#read('server.token'));
    const child = spawn(this.program, ['server', ...flags], { stdio: ['ignore', 'pipe', 'pipe'] });
    const server = { name, child, closed: once(child, 'close') };
    this.#running.set(name, server);
    let log = '';
    child.stderr.on('data', (text) => {
      log += text;
    });
    for await (const line of createInterface({ input: child.stdout })) {
      if (!line.startsWith('roost agent ')) continue;
      child.stdout.resume();
      return server;
    }
    throw new Error(`The server ${name} did not start:\n${log}`);
  }

  async stop({ name, child, closed }: Server, signal: NodeJS.Signals): Promise<void> {
    this.#running.delete(name);
    child.kill(signal);
    await closed;
  }

  dataDirOf(name: string): string {
    return path.join(this.#folder, name);
  }

  apiOf({ name }: Server): Api {
    const secrets = { token: this.#read('admin.token'), caCert: this.#read('ca.pem') };
    return apiAt({ url: new URL(this.#read('address', name)), namespace: undefined, ...secrets });
  }

  /** What the founder wrote in its data directory, such as `address` or `agent.token`. */
  founderFile(file: string): string {
    return this.#read(file);
  }

  /** Waits until three voters are healthy. */
  async whenSteady(): Promise<{ leader: Server; followers: Server[] }> {
    for (const startMs = performance.now(); performance.now() - startMs < patienceMs; await sleep(250)) {
      const [any] = this.#running.values();
      const health = any && (await this.apiOf(any).get<Health>('/operator/autopilot/health'));
      const voters = (health?.Servers ?? []).filter(({ Voter, Healthy }) => Voter && Healthy);
      const [leader, ...followers] = voters
        .sort((a, b) => Number(b.Leader) - Number(a.Leader))
        .flatMap(({ Name }) => this.#running.get(Name.replace(/\.global$/, '')) ?? []);
      if (leader && followers.length === 2) return { leader, followers };
    }
    throw new Error(`There were no three healthy voters within ${patienceMs / 1000} s.`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running.values()].map((server) => this.stop(server, 'SIGKILL')));
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  #read(file: string, name = this.#founder ?? ''): string {
    return readFileSync(path.join(this.#folder, name, file), 'utf8').trim();
  }
}
