import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, apiAt } from '@roost/cli/client/api';
import { serverNameOf } from '@roost/cli/client/peers';
import { readServerFile, targetIn } from '../site/server-files.ts';
import { buildProgram } from './build-program.ts';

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
    return new ServerProcesses(folder, process.env.PROGRAM || buildProgram(path.join(folder, 'dist')));
  }

  private constructor(folder: string, program: string) {
    this.#folder = folder;
    this.program = program;
  }

  async start(name: string, port = '0'): Promise<Server> {
    this.#founder ??= name;
    const flags = ['--name', name, '--data-dir', this.dataDirOf(name), '--bind', '127.0.0.1', '--port', port];
    if (name !== this.#founder)
      flags.push('--join', this.founderFile('address'), '--token', this.founderFile('server.token'));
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

  /** Resolves once the cluster has a node. The agent is stopped and closed as a server is. */
  async startAgent(url = this.founderFile('address')): Promise<Server> {
    const name = 'agent';
    const flags = ['--data-dir', this.dataDirOf(name), '--server', url, '--token', this.founderFile('agent.token')];
    const child = spawn(this.program, ['agent', ...flags], { stdio: 'ignore' });
    const agent = { name, child, closed: once(child, 'close') };
    this.#running.set(name, agent);
    const api = apiAt(targetIn(this.dataDirOf(this.#founder ?? '')));
    while ((await api.get<object[]>('/nodes')).length === 0 && child.exitCode === null) await sleep(250);
    return agent;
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
    return apiAt(targetIn(this.dataDirOf(name), this.dataDirOf(this.#founder ?? name)));
  }

  /** What the founder wrote in its data directory, such as `address` or `agent.token`. */
  founderFile(file: string): string {
    return readServerFile(this.dataDirOf(this.#founder ?? ''), file);
  }

  /** Waits until three voters are healthy. */
  async whenSteady(): Promise<{ leader: Server; followers: Server[] }> {
    for (const startMs = performance.now(); performance.now() - startMs < patienceMs; await sleep(250)) {
      const [any] = this.#running.values();
      const health = any && (await this.apiOf(any).get<Health>('/operator/autopilot/health'));
      const voters = (health?.Servers ?? []).filter(({ Voter, Healthy }) => Voter && Healthy);
      const [leader, ...followers] = voters
        .sort((a, b) => Number(b.Leader) - Number(a.Leader))
        .flatMap(({ Name }) => this.#running.get(serverNameOf(Name)) ?? []);
      if (leader && followers.length === 2) return { leader, followers };
    }
    throw new Error(`There were no three healthy voters within ${patienceMs / 1000} s.`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running.values()].map((server) => this.stop(server, 'SIGKILL')));
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
