import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { apiAt } from '../../packages/cli/src/client/api.ts';
import { LocalCluster } from './local-cluster.ts';

/** Autopilot's timers, shortened. The ping may be slow, since the test's processes share few cores. */
export const quickAutopilot = {
  last_contact_threshold: '1s',
  server_stabilization_time: '1s',
  failed_server_threshold: '3s',
};

/** A first server, called "server", whose config seeds autopilot. It is cleaned up when the running test ends. */
export async function serverGroup(autopilot: object = {}, flags: string[] = []) {
  const group = unstartedGroup();
  const settings = Object.entries({ ...quickAutopilot, ...autopilot });
  const config = `autopilot {\n${settings.map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`).join('')}}`;
  await group.boot('server', ['--config', group.write('first.hcl', config), ...flags]);
  group.url = group.urlOf('server');
  return group;
}

export function unstartedGroup() {
  const group = new ServerGroup();
  onTestFinished(() => group.close());
  onTestFailed(() => {
    for (const [name, { output }] of group.daemons) console.error(`--- ${name}\n${output.slice(-4000)}`);
  });
  return group;
}

/** Several real servers, each with its etcd, on loopback. */
export class ServerGroup extends LocalCluster {
  readonly #flags = new Map<string, string[]>();

  /** After a `kill`, this starts it again with the same data, ports and flags. */
  async boot(name: string, flags = this.#flags.get(name) ?? []) {
    const server = this.spawnServer(name, flags);
    await server.says(/^roost agent .*\n/m);
    return server;
  }

  spawnServer(name: string, flags = this.#flags.get(name) ?? []) {
    this.#flags.set(name, flags);
    // A server that is one of several remembers the port that it was given.
    const identity = ['--name', name, '--data-dir', this.dataDir(name), '--bind', '127.0.0.1', '--port', '0'];
    const server = this.spawn(['server', ...identity, ...flags]);
    this.daemons.set(name, server);
    return server;
  }

  join(name: string, flags: string[] = [], through = this.running[0]) {
    return this.boot(name, ['--join', this.urlOf(through), '--token', this.serverFile('server.token'), ...flags]);
  }

  /** Joins servers, and waits until they and the first one all vote. */
  async grow(...names: string[]) {
    await Promise.all(names.map((name) => this.join(name)));
    await this.votersAre(['server', ...names]);
  }

  get running() {
    const isUp = ({ child }) => child.exitCode === null && child.signalCode === null;
    return [...this.#flags.keys()].filter((name) => isUp(this.daemons.get(name)));
  }

  urlOf(name: string) {
    return readFileSync(path.join(this.dataDir(name), 'address'), 'utf8').trim();
  }

  apiOf(name: string) {
    const secrets = { token: this.serverFile('admin.token'), caCert: this.serverFile('ca.pem') };
    return apiAt({ url: new URL(this.urlOf(name)), namespace: undefined, ...secrets });
  }

  override get api() {
    return this.apiOf(this.running[0]);
  }

  /** Runs the CLI against one server. */
  cliAt(name: string, ...args: string[]) {
    const ROOST_CACERT = path.join(this.dataDir('server'), 'ca.pem');
    const env = { ROOST_ADDR: this.urlOf(name), ROOST_TOKEN: this.serverFile('admin.token'), ROOST_CACERT };
    return this.spawn(args, { env }).done;
  }

  /** With the servers' names as they were given, without the region. */
  async health(through = this.running[0]) {
    const health = await this.apiOf(through).get<any>('/operator/autopilot/health');
    return {
      ...health,
      Servers: health.Servers.map((each) => ({ ...each, Name: each.Name.replace(/\.global$/, '') })),
    };
  }

  async roles(through = this.running[0]) {
    const { Servers } = await this.health(through);
    return Object.fromEntries(Servers.map(({ Name, Voter }) => [Name, Voter ? 'voter' : 'standby']));
  }

  async leader(through = this.running[0]): Promise<string> {
    return (await this.health(through)).Servers.find((server) => server.Leader).Name;
  }

  /** Waits until exactly these vote, and all of them are healthy. */
  async votersAre(names: string[], through = this.running[0]) {
    const voters = async () =>
      (await this.health(through)).Servers.filter((server) => server.Voter)
        .map(({ Name, Healthy, Problem }) => (Healthy ? Name : `${Name}: ${Problem}`))
        .sort();
    await expect.poll(voters, { timeout: 45_000, interval: 100 }).toEqual(names.toSorted());
  }

  /** The process id of a server's etcd, if it runs one. */
  etcdPid(name: string) {
    const { pid } = this.daemons.get(name).child;
    return Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ')[0]) || undefined;
  }

  /** Writes through each running server in turn, until `verify` finds every acknowledged write. */
  startWriting(targets = () => this.running) {
    const acknowledged: string[] = [];
    let isOn = true;
    const writing = (async () => {
      for (let turn = 0; isOn; turn++, await sleep(50)) {
        const Path = `written/${turn}`;
        try {
          await this.apiOf(targets()[turn % targets().length]).put(`/var/${Path}`, {
            Path,
            Items: { turn: 'x' },
          });
          acknowledged.push(Path);
        } catch {
          // A write may fail during a fault. It is then not acknowledged, and promises nothing.
        }
      }
    })();
    onTestFinished(() => {
      isOn = false;
    });
    return {
      acknowledged,
      /** Waits for writes to go through again. */
      async resumes() {
        const before = acknowledged.length;
        await expect.poll(() => acknowledged.length).toBeGreaterThan(before + 2);
      },
      verify: async (through = this.running[0]) => {
        isOn = false;
        await writing;
        const stored = await this.apiOf(through).get<any[]>('/vars?prefix=written/');
        const paths = new Set(stored.map(({ Path }) => Path));
        expect(acknowledged.length).toBeGreaterThan(0);
        expect(acknowledged.filter((each) => !paths.has(each))).toEqual([]);
      },
    };
  }
}
