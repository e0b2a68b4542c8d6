import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, inject, onTestFinished } from 'vitest';
import { apiAt } from '../../packages/cli/src/client/api.ts';

/** A `roost` process. Its output grows as it runs. */
export class Run {
  stdout = '';
  stderr = '';
  /** Both, in the order in which they arrived. */
  output = '';
  /** Null while it runs, and when a signal killed it. */
  code: number | null = null;
  readonly done: Promise<this>;

  constructor(readonly child: ChildProcess) {
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        this[name] += text;
        this.output += text;
      });
    }
    this.done = once(child, 'close').then(([code]) => Object.assign(this, { code }));
  }

  kill(signal: NodeJS.Signals = 'SIGKILL') {
    this.child.kill(signal);
    return this.done;
  }

  /** Waits until it has printed this, and fails with all of its output if it never does. */
  async says(expected: string | RegExp) {
    await expect.poll(() => this.output).toMatch(expected);
  }
}

interface RunOptions {
  env?: Record<string, string>;
  input?: string | Buffer;
  /** Another build's roost.js. */
  program?: string;
}

/** A cluster that is cleaned up when the running test ends. With no agents listed, nothing is started. */
export async function localCluster(agents?: string[], serverConfig = '') {
  const cluster = new LocalCluster();
  onTestFinished(() => cluster.close());
  if (agents) await cluster.start(agents, serverConfig);
  return cluster;
}

/** For `serverConfig`: a silent node is down after 3 s instead of 30. */
export const quickHeartbeats = 'server {\n min_heartbeat_ttl = "500ms"\n heartbeat_grace = "2500ms"\n}\n';

/** The real bundle as a server, raw_exec agents and the CLI, on loopback, with a folder and a home of their own. */
export class LocalCluster {
  readonly folder = mkdtempSync(path.join(os.tmpdir(), 'roost-cluster-'));
  /** The latest process of the server, under "server", and of each agent, under its name. */
  readonly daemons = new Map<string, Run>();
  readonly #runs: Run[] = [];
  readonly #agentFlags = new Map<string, string[]>();
  #serverFlags: string[] = [];
  url = '';
  /** What stands for `roost`. */
  command = [process.execPath, inject('roost')];

  async start(agents: string[], serverConfig = '') {
    this.#serverFlags = serverConfig ? ['--config', this.write('server.hcl', serverConfig)] : [];
    await this.startServer();
    await Promise.all(agents.map((name) => this.startAgent(name)));
  }

  /** After a `kill`, this starts it again on the same port and data. */
  async startServer(program?: string) {
    const port = this.url ? new URL(this.url).port : '0';
    const flags = ['--data-dir', this.dataDir('server'), '--bind', '127.0.0.1', '--port', port, ...this.#serverFlags];
    const server = this.spawn(['server', ...flags], { program });
    this.daemons.set('server', server);
    await server.says(/^roost agent .*\n/m);
    this.url = this.serverFile('address');
    return server;
  }

  /** Waits until its node is ready. After a `kill`, this starts it again on the same data, with the same flags. */
  async startAgent(name: string, flags = this.#agentFlags.get(name) ?? ['--allow', 'raw_exec']) {
    const agent = this.spawnAgent(name, flags);
    await expect.poll(async () => (await this.node(name))?.Status ?? agent.output).toBe('ready');
    return agent;
  }

  /** Like `startAgent`, but waits for nothing, so the server may be down. */
  spawnAgent(name: string, flags = this.#agentFlags.get(name) ?? ['--allow', 'raw_exec'], options: RunOptions = {}) {
    this.#agentFlags.set(name, flags);
    const join = ['--server', this.url, '--token', this.serverFile('agent.token')];
    const identity = ['--data-dir', this.dataDir(name), '--name', name, '--advertise', '127.0.0.1'];
    const agent = this.spawn(['agent', ...join, ...identity, ...flags], options);
    this.daemons.set(name, agent);
    return agent;
  }

  /** Ends "server" or an agent, by default as `kill -9` does. */
  kill(name: string, signal?: NodeJS.Signals) {
    return this.daemons.get(name).kill(signal);
  }

  /** Runs the CLI to its end. It finds the server as it would on the server's own host. */
  cli(...args: string[]) {
    return this.spawn(args).done;
  }

  spawn(args: string[], { env, input, program }: RunOptions = {}) {
    // No test may change this machine's firewall by accident.
    const guard = ['agent', 'dev'].includes(args[0]) && !args.includes('--routing') ? ['--routing', 'off'] : [];
    const [executable, ...words] = program ? [process.execPath, program] : this.command;
    const child = spawn(executable, [...words, ...args, ...guard], {
      cwd: this.folder,
      env: { ...this.env, ...env },
    });
    // A command that refuses its input may exit before it has read it all.
    child.stdin.on('error', () => {}).end(input);
    const run = new Run(child);
    this.#runs.push(run);
    return run;
  }

  get env() {
    return {
      PATH: process.env.PATH,
      HOME: this.folder,
      XDG_STATE_HOME: path.join(this.folder, 'state'),
      // Whatever engine this host has stays out of it.
      DOCKER_HOST: `unix://${this.folder}/no-docker.sock`,
    };
  }

  /** Routes start after /v1, as in `cluster.api.get('/job/dns/deployment')`. */
  get api() {
    const secrets = { token: this.serverFile('admin.token'), caCert: this.serverFile('ca.pem') };
    return apiAt({ url: new URL(this.url), namespace: undefined, ...secrets });
  }

  async node(name: string) {
    return (await this.api.get<any[]>('/nodes')).find((node) => node.Name === name);
  }

  /** The live processes of tasks, according to the kernel rather than to Roost, each with its environment. */
  processes() {
    const pids = readdirSync('/proc').filter((entry) => /^\d+$/.test(entry));
    return pids
      .map((pid) => ({ pid: Number(pid), env: environmentOf(pid) }))
      .filter(({ env }) => env.NOMAD_ALLOC_DIR?.startsWith(`${this.folder}/`));
  }

  dataDir(name: string) {
    return path.join(this.folder, 'data', name);
  }

  serverFile(name: string) {
    return readFileSync(path.join(this.dataDir('server'), name), 'utf8').trim();
  }

  /** Writes a file where the CLI runs, and returns its name. */
  write(name: string, content: string | Buffer) {
    writeFileSync(path.join(this.folder, name), content);
    return name;
  }

  async close() {
    await Promise.all(this.#runs.map((run) => run.kill()));
    // Tasks outlive their agents on purpose.
    await expect.poll(() => this.processes().map(({ pid }) => killIfAlive(pid))).toEqual([]);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function environmentOf(pid: string): Record<string, string> {
  try {
    const pairs = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
    return Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));
  } catch {
    // It has exited, or is another user's.
    return {};
  }
}

function killIfAlive(pid: number) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
  return pid;
}
