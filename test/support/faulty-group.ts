import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { ServerGroup } from './server-group.ts';
import { systemJob } from './system-job.ts';

export const voters = ['server', 'two', 'three'];

/** Agents soon notice a silent server, and a slow machine gets no node called down. */
const config = `server {
  min_heartbeat_ttl = "1s"
  heartbeat_grace   = "60s"
}
autopilot {
  last_contact_threshold    = "1s"
  server_stabilization_time = "1s"
  failed_server_threshold   = "3s"
}`;

/** Three voters and two agents, "a" and "b", with the job "dns" on both. It is cleaned up when the running test ends. */
export class FaultyGroup extends ServerGroup {
  #release = 0;

  async assemble() {
    onTestFinished(() => this.close());
    onTestFailed(() => {
      for (const [name, run] of this.daemons) process.stderr.write(`--- ${name}\n${run.output.slice(-5000)}\n`);
    });
    const flags = ['--config', this.write('servers.hcl', config)];
    await this.boot('server', flags);
    this.url = this.urlOf('server');
    await Promise.all([this.startAgent('a'), this.startAgent('b')]);
    await Promise.all([this.join('two', flags), this.join('three', flags)]);
    expect(await this.#runNextRelease(voters).done).toMatchObject({ code: 0 });
    await this.votersAre(voters);
    return this;
  }

  /** Strikes while one node stops its old task and the other waits its turn. `job run` asks the leader first. */
  async inMidRollout(strike: (leader: string, others: string[]) => Promise<unknown>) {
    const leader = await this.leader();
    const others = voters.filter((name) => name !== leader);
    const old = this.#release;
    const run = this.#runNextRelease([leader, ...others]);
    await expect.poll(() => this.#events().filter((line) => line.endsWith(` stops ${old}`))).toHaveLength(1);
    await strike(leader, others);
    this.write(`may-stop-${old}`, '');
    const { code, output } = await run.done;
    expect({ code, output }).toEqual({ code: 0, output: expect.stringContaining('successful') });
    this.expectNoRestart();
    return { leader, others };
  }

  /** By the tasks' own account, each release has started once on each node, and only the next has stopped it. */
  expectNoRestart() {
    const releases = Array.from({ length: this.#release }, (_, index) => index + 1);
    const life = releases.flatMap((release) => [`starts ${release}`, `stops ${release}`]).slice(0, -1);
    for (const node of ['a', 'b']) {
      expect(this.#events().filter((line) => line.startsWith(node))).toEqual(life.map((event) => `${node} ${event}`));
    }
    expect(new Set(this.processes().map(({ env }) => `${env.NODE} ${env.RELEASE}`))).toEqual(
      new Set([`a ${this.#release}`, `b ${this.#release}`]),
    );
  }

  async expectLogsAt(name: string) {
    const logs = async () => (await this.cliAt(name, 'alloc', 'logs', '-job', 'dns')).stdout;
    await expect.poll(logs, { interval: 250 }).toBe(`release ${this.#release}\n`);
  }

  /** A server that was demoted or removed, and came back, has another. */
  memberIds() {
    const idOf = (name) => JSON.parse(readFileSync(path.join(this.dataDir(name), 'membership.json'), 'utf8')).member.id;
    return voters.map(idOf);
  }

  put(name: string, Path: string) {
    return this.apiOf(name).put(`/var/${Path}`, { Path, Items: { through: name } });
  }

  async paths(name: string, query = '') {
    return (await this.apiOf(name).get<any[]>(`/vars${query}`)).map(({ Path }) => Path);
  }

  /** Connects now and asks later, so that a server that hangs meanwhile finds the request as soon as it wakes. */
  async prepareRead(name: string, route: string) {
    const { hostname: host, port } = new URL(this.urlOf(name));
    const socket = connect({ host, port: Number(port), ca: this.serverFile('ca.pem') });
    await once(socket, 'session');
    const head = `GET ${route} HTTP/1.0\r\nHost: ${host}\r\nX-Nomad-Token: ${this.serverFile('admin.token')}\r\n\r\n`;
    return async () => {
      await new Promise((resolve) => socket.write(head, resolve));
      return { text: text(socket) };
    };
  }

  /** Writes through every server at once, so that one that hangs or is cut off holds up no other. */
  writeThroughAll() {
    const acknowledged: string[] = [];
    const denied: string[] = [];
    let isOn = true;
    const loops = voters.map(async (name) => {
      for (let turn = 0; isOn; turn++, await sleep(100)) {
        const Path = `${name}/${turn}`;
        await this.put(name, Path).then(
          () => acknowledged.push(Path),
          (error) => error.message.includes('Nothing was changed') && denied.push(Path),
        );
      }
    });
    onTestFinished(() => {
      isOn = false;
    });
    const countOf = (name) => acknowledged.filter((Path) => Path.startsWith(`${name}/`)).length;
    return {
      /** The first answer may be to a write from before the fault. */
      resumeThrough: (names: string[]) =>
        Promise.all(
          names.map((name) => {
            const before = countOf(name);
            return expect.poll(() => countOf(name), { message: `writes through ${name}` }).toBeGreaterThan(before + 1);
          }),
        ),
      /** Every server's own copy has each write that was acknowledged, and none that was said to change nothing. */
      verify: async () => {
        isOn = false;
        await Promise.all(loops);
        for (const name of voters) {
          const errors = async () => {
            const stored = new Set(await this.paths(name, '?stale'));
            return { lost: acknowledged.filter((it) => !stored.has(it)), made: denied.filter((it) => stored.has(it)) };
          };
          await expect.poll(errors).toEqual({ lost: [], made: [] });
        }
      },
    };
  }

  #runNextRelease(through: string[]) {
    const note = (verb) => `echo "$NODE ${verb} $RELEASE" >> ${this.folder}/events`;
    const linger = `until test -e ${this.folder}/may-stop-$RELEASE; do sleep 0.1; done`;
    const script = `trap 'trap "" TERM; ${note('stops')}; ${linger}; exit' TERM; ${note('starts')}; echo "release $RELEASE"; sleep 600 & wait`;
    const task = 'kill_signal = "SIGTERM"\nkill_timeout = "2m"';
    const shape = { release: `${++this.#release}`, script, update: 'max_parallel = 1', task };
    const address = through.map((name) => this.urlOf(name)).join();
    const secrets = ['-token', this.serverFile('admin.token'), '-ca-cert', path.join(this.dataDir('server'), 'ca.pem')];
    return this.spawn(['job', 'run', '-address', address, ...secrets, this.write('dns.hcl', systemJob(shape))]);
  }

  #events() {
    return readFileSync(path.join(this.folder, 'events'), 'utf8').trim().split('\n');
  }
}
