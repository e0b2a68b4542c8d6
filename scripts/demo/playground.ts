import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { messageOf } from '@roost/shared/errors';

const patienceMs = 30_000 * Number(process.env.SLOWDOWN ?? 1);

/** A throwaway cluster on loopback, made of the same processes that real hosts run. */
export class Playground {
  readonly #roost: string;
  readonly #folder: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #daemons: ChildProcess[] = [];
  readonly #interruption = new AbortController();
  #log = '';

  static async create(roost: string): Promise<Playground> {
    return new Playground(path.resolve(roost), await mkdtemp(path.join(os.tmpdir(), 'roost-demo-')));
  }

  private constructor(roost: string, folder: string) {
    this.#roost = roost;
    this.#folder = folder;
    // The user's own settings would aim the demo at their real cluster.
    const inherited = Object.entries(process.env).filter(([name]) => !/^(ROOST|NOMAD)_/.test(name));
    this.#env = { ...Object.fromEntries(inherited), XDG_STATE_HOME: folder };
  }

  /** Says whether the agents found a Docker engine. */
  async start(names: readonly string[]): Promise<boolean> {
    const dataDir = path.join(this.#folder, 'server');
    const read = async (file: string): Promise<string> => (await readFile(path.join(dataDir, file), 'utf8')).trim();
    this.#startDaemon(['server', '--data-dir', dataDir, '--bind', '127.0.0.1', '--port', '0']);
    const address = await this.#until('the server to start', () => read('address'));
    Object.assign(this.#env, {
      ROOST_ADDR: address,
      ROOST_TOKEN: await read('admin.token'),
      ROOST_CACERT: path.join(dataDir, 'ca.pem'),
    });
    const joining = [
      '--server',
      address,
      '--token',
      await read('agent.token'),
      '--advertise',
      '127.0.0.1',
      '--allow',
      'raw_exec',
      '--routing',
      'off',
    ];
    for (const name of names)
      this.#startDaemon(['agent', '--name', name, '--data-dir', path.join(this.#folder, name), ...joining]);

    const nodes = await this.#until('the agents to join', async () => {
      const all: { Drivers: { docker?: { Healthy: boolean } } }[] = JSON.parse(
        await this.#ask(['node', 'status', '-json']),
      );
      return all.length === names.length ? all : undefined;
    });
    return nodes.every((node) => node.Drivers.docker?.Healthy);
  }

  /** Runs the CLI on the user's terminal. */
  async show(args: readonly string[], expectedCode: number): Promise<void> {
    const { signal } = this.#interruption;
    const [code] = await once(
      spawn(process.execPath, [this.#roost, ...args], { env: this.#env, stdio: 'inherit', signal }),
      'exit',
    );
    if (code !== expectedCode) throw new Error(`"roost ${args.join(' ')}" exited with ${code}.`);
  }

  interrupt(): void {
    this.#interruption.abort();
  }

  /** Tasks outlive their agents, so the job is stopped, and seen to be gone, before they are. */
  async close(jobId: string): Promise<void> {
    const isRunning = await this.#ask(['job', 'stop', '-purge', '-yes', jobId]).then(Boolean, () => false);
    const isGone = async (): Promise<true | undefined> => {
      const nodes: { ID: string }[] = JSON.parse(await this.#ask(['node', 'status', '-json']));
      const reports = await Promise.all(nodes.map(({ ID }) => this.#ask(['node', 'status', ID])));
      return reports.some((report) => report.includes(jobId)) ? undefined : true;
    };
    if (isRunning)
      await this.#until('the tasks to stop', isGone, new AbortController().signal).catch((error) =>
        console.error(messageOf(error)),
      );
    for (const daemon of this.#daemons.reverse()) {
      if (daemon.exitCode === null && daemon.kill()) await once(daemon, 'exit');
    }
    await rm(this.#folder, { recursive: true, force: true });
  }

  #startDaemon(args: readonly string[]): void {
    // Detached, so that Ctrl-C reaches only the demo, which then still has a cluster to clean up through.
    const daemon = spawn(process.execPath, [this.#roost, ...args], {
      env: this.#env,
      stdio: ['ignore', 'ignore', 'pipe'],
      detached: true,
    });
    daemon.stderr.on('data', (chunk) => {
      this.#log = `${this.#log}${chunk}`.slice(-2000);
    });
    this.#daemons.push(daemon);
  }

  async #ask(args: readonly string[]): Promise<string> {
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [this.#roost, ...args], {
      env: this.#env,
      timeout: patienceMs,
    });
    return stdout || stderr;
  }

  async #until<T>(what: string, probe: () => Promise<T | undefined>, signal = this.#interruption.signal): Promise<T> {
    for (const endMs = Date.now() + patienceMs; Date.now() < endMs; await sleep(100, undefined, { signal })) {
      const value = await probe().catch(() => undefined);
      if (value !== undefined) return value;
    }
    throw new Error(`Gave up waiting for ${what}. The cluster's log ends with:\n${this.#log}`);
  }
}
