import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shellWord } from '@roost/shared/words';
import { expect, inject, onTestFinished } from 'vitest';
import { type LocalCluster, localCluster, Run } from '../support/local-cluster.ts';
import { findProgram } from '../support/programs.ts';
import { loopbackAddress, pretendDocker } from './engine.ts';
import { type Command, root } from './pages.ts';
import { checkCall, roostCallsIn } from './roost-calls.ts';
import { firstMissing } from './shown-output.ts';

/** With roost, all that a page's commands find on PATH. So `sudo` or `systemctl` fails the test, and not the machine. */
const harmlessPrograms = ['cat', 'cp', 'date', 'grep', 'head', 'mkdir'].map((name) => [name, findProgram(name)]);
const bash = findProgram('bash');
const daemons = ['server', 'agent', 'dev'];
/** These change the host that they run on. */
const neverRun = /^(install|uninstall|upgrade)\b/;
const commandDeadlineMs = 60_000 * Number(process.env.SLOWDOWN ?? 1);
const exampleServer = 'https://192.168.1.10:4646';

/** Someone who follows one page, at a terminal in a checkout on the first server's host. */
export class Reader {
  /** Text in a command, and what is typed in its place. */
  readonly standIns = new Map<string, string>();
  /** What was typed and printed so far. */
  transcript = '';
  readonly #bin: string;
  #lastCode = 0;

  static async sitDown() {
    return new Reader(await localCluster());
  }

  private constructor(readonly cluster: LocalCluster) {
    this.#bin = path.join(cluster.folder, '.bin');
    mkdirSync(this.#bin);
    cpSync(path.join(root, 'examples'), path.join(cluster.folder, 'examples'), { recursive: true });
    for (const [name, program] of harmlessPrograms) this.install(name, program);
    this.script('roost', `exec ${shellWord(process.execPath)} ${shellWord(inject('roost'))} "$@"`);
    this.save('.session', '');
  }

  install(name: string, program = findProgram(name)) {
    symlinkSync(program, path.join(this.#bin, name));
  }

  script(name: string, body: string) {
    this.save(`.bin/${name}`, `#!/bin/sh\nexport PATH=${shellWord(process.env.PATH)}\n${body}\n`, 0o755);
  }

  save(name: string, text: string, mode = 0o644) {
    const file = path.join(this.cluster.folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text, { mode });
  }

  /** Gives the URL of one that accepts every request. */
  async webServer() {
    const server = http.createServer((request, response) => request.resume().on('end', () => response.end()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  /** For what a page takes for granted. */
  async given(...lines: string[]) {
    for (const line of lines) await this.follow({ line, comment: '', shown: [] });
  }

  /** A comment tells the test what it tells a person: "on HOST", "exits with N", "within …" or "Ctrl-C". */
  async follow({ line, comment, shown }: Command) {
    const typed = this.#fillIn(line);
    const calls = roostCallsIn(typed);
    const names = await Promise.all(calls.map(checkCall));
    expect(names.filter((name) => neverRun.test(name))).toEqual([]);
    expect(
      typed.replaceAll(root, '').replaceAll(this.cluster.folder, '.'),
      'A command stays on loopback and in its folder',
    ).not.toMatch(/\w:\/\/(?!127\.|localhost\b)|(?<![\w.~/-])\/(etc|opt|run|srv|usr|var)\//);

    const code = Number(/exits with (\d+)/.exec(comment)?.[1] ?? 0);
    const attempt = async () => {
      const isDaemon = daemons.includes(names[0]) && !calls[0].some((word) => /^--?help$/.test(word));
      const run = isDaemon
        ? await this.#startDaemon(calls[0], /\bon ([a-z]+-\d+)\b/.exec(comment)?.[1] ?? 'hub')
        : await this.#type(typed, comment.includes('Ctrl-C'));
      const output = this.cluster.url ? run.output.replaceAll(this.cluster.url, exampleServer) : run.output;
      this.transcript += `$ ${typed}\n${output}`;
      return { line, code: run.code, missing: firstMissing(shown, output) };
    };
    const expected = { line, code, missing: undefined };
    if (/\bwithin\b/.test(comment)) await expect.poll(attempt, { interval: 2000, timeout: 45_000 }).toEqual(expected);
    else expect.soft(await attempt()).toEqual(expected);
  }

  #fillIn(line: string) {
    let typed = line;
    for (const [text, standIn] of this.standIns) typed = typed.replaceAll(text, standIn);
    const token = () => this.cluster.serverFile(typed.includes('--join') ? 'server.token' : 'agent.token');
    return typed.replaceAll(exampleServer, this.cluster.url).replaceAll('roost1.…', token);
  }

  /** Each line gets a shell of its own, with the variables, the folder and the `$?` that the last one left. */
  async #type(line: string, isInterrupted: boolean) {
    const keep = `trap '{ export -p; echo "cd \\"$PWD\\""; } > ~/.session' EXIT`;
    const script = `exec 2>&1; . ~/.session; ${keep}; (exit ${this.#lastCode}); ${line}`;
    const child = spawn(bash, ['--norc', '-o', 'pipefail', '-c', script], {
      cwd: this.cluster.folder,
      env: { ...this.cluster.env, PATH: this.#bin },
      detached: true,
    });
    child.stdin.end();
    const run = new Run(child);
    const interrupt = () => child.exitCode === null && child.signalCode === null && process.kill(-child.pid, 'SIGKILL');
    onTestFinished(() => void interrupt());
    const deadline = setTimeout(interrupt, commandDeadlineMs);
    if (isInterrupted) {
      await run.says(/\n/);
      await sleep(200);
      interrupt();
    }
    await run.done;
    clearTimeout(deadline);
    this.#lastCode = run.code ?? 130;
    return { output: run.output, code: run.code ?? (isInterrupted ? 0 : 'it did not end') };
  }

  /** Each host is a data directory, and for an agent a loopback address and a Docker engine. */
  async #startDaemon(words: string[], host: string) {
    const { cluster } = this;
    const [role] = words;
    const key = role === 'server' && !words.includes('--join') ? 'server' : `${role}-${host}`;
    await cluster.daemons.get(`dev-${host}`)?.kill('SIGINT');
    const address = role === 'dev' ? '127.0.0.1' : loopbackAddress();
    const reach = role === 'agent' ? ['--advertise', address] : ['--bind', '127.0.0.1', '--port', '0'];
    const engineFolder = path.join(cluster.folder, `.${key}`);
    const env = role === 'server' ? {} : { DOCKER_HOST: await pretendDocker(engineFolder, address) };
    const daemon = cluster.spawn([...words, '--name', host, '--data-dir', cluster.dataDir(key), ...reach], { env });
    cluster.daemons.set(key, daemon);
    const status = async () => (await cluster.node(host))?.Status ?? daemon.output;
    if (role === 'agent') await expect.poll(status, { interval: 100 }).toBe('ready');
    else await daemon.says(/^curl .*\n|^ {2}roost ui\n/m);
    if (key === 'server') cluster.url = cluster.serverFile('address');
    return { output: daemon.output, code: daemon.code ?? 0 };
  }
}
