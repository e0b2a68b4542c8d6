import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { inject, onTestFinished } from 'vitest';
import { apiAt } from '../../packages/cli/src/client/api.ts';
import { FaultyGroup, voters } from './faulty-group.ts';
import { Run } from './local-cluster.ts';

/** For `describe.skipIf`. With ROOST_REQUIRE_ETCD set, a host that cannot do this fails the tests instead. */
export function canSplitNetworks() {
  const probe = 'nft list ruleset && ip link add name lan type bridge && ip link add type veth && nsenter --version';
  if (spawnSync('unshare', ['--net', 'sh', '-c', probe]).status === 0) return true;
  const need = 'the partition tests need root, network namespaces, nft and iproute2';
  if (process.env.ROOST_REQUIRE_ETCD) throw new Error(need);
  process.stderr.write(`SKIPPING: ${need}.\n`);
  return false;
}

const addressOf = (name: string) => `192.0.2.${11 + voters.indexOf(name)}`;
const entering = ({ pid }: ChildProcess) => `--net=/proc/${pid}/ns/net`;

/**
 * Each server has a network namespace, on a bridge in a further one, where the agents and the CLI run. None has a
 * route out, and this host's own network is not touched: the test comes in through ports on loopback.
 */
export class SplitGroup extends FaultyGroup {
  /** For every server's `--bind`, in place of its own address. */
  bind: string | undefined;
  readonly #hosts = new Map<string, ChildProcess>();
  readonly #doors = new Map<string, URL>();
  readonly #runs: Run[] = [];

  override async assemble() {
    const script = fileURLToPath(new URL('./door.mjs', import.meta.url));
    const lan = this.#addHost('lan', [process.execPath, script], ['ipc']);
    await once(lan, 'message');
    this.#configure('lan', 'link add name lan type bridge', 'address add 192.0.2.1/24 dev lan', 'link set lan up');
    for (const name of voters) {
      const host = this.#addHost(name, ['sh', '-c', 'echo ready; exec cat']);
      await once(host.stdout, 'data');
      const cable = `link add name to-${name} type veth peer name eth0 netns ${host.pid}`;
      this.#configure('lan', cable, `link set to-${name} master lan up`);
      this.#configure(name, `address add ${addressOf(name)}/24 dev eth0`, 'link set eth0 up');

      const door = createServer();
      await once(door.listen(0, '127.0.0.1'), 'listening');
      this.#doors.set(name, new URL(`https://127.0.0.1:${(door.address() as AddressInfo).port}`));
      lan.send({ host: addressOf(name), port: 4646 }, door);
      await once(lan, 'message');
      door.close();
    }
    return super.assemble();
  }

  /** Silently drops all packets between servers on different sides. Agents and the CLI still reach every server. */
  split(...sides: string[][]) {
    for (const side of sides) {
      const drops = voters.filter((name) => !side.includes(name)).map((name) => `ip saddr ${addressOf(name)} drop;`);
      const chain = `chain input { type filter hook input priority 0; ${drops.join(' ')} }`;
      for (const name of side) this.#runAt(name, ['nft', '-f', '-'], `flush ruleset\ntable ip split {\n${chain}\n}\n`);
    }
  }

  /** As DHCP would. The test's own way in to that server is lost. */
  readdress(name: string, address: string) {
    this.#configure(name, 'address flush dev eth0', `address add ${address}/24 dev eth0`);
  }

  heal() {
    this.split(voters);
  }

  override urlOf(name: string) {
    return `https://${addressOf(name)}:4646`;
  }

  override apiOf(name: string) {
    const secrets = { token: this.serverFile('admin.token'), caCert: this.serverFile('ca.pem') };
    return apiAt({ url: this.#doors.get(name), namespace: undefined, ...secrets });
  }

  override spawn(args: string[], { env }: { env?: Record<string, string> } = {}) {
    const name = args[0] === 'server' && args[1] === '--name' ? args[2] : 'lan';
    const own = { '--bind': this.bind ?? addressOf(name), '--port': '4646' };
    const placed = args.map((arg, index) => own[args[index - 1]] ?? arg);
    const routing = args[0] === 'agent' ? ['--routing', 'off'] : [];
    const command = [entering(this.#hosts.get(name)), process.execPath, inject('roost'), ...placed, ...routing];
    const run = new Run(spawn('nsenter', command, { cwd: this.folder, env: { ...this.env, ...env } }));
    this.#runs.push(run);
    return run;
  }

  override async close() {
    await Promise.all(this.#runs.map((run) => run.kill()));
    await super.close();
  }

  /** The command must say when it has started, since only then is it in its namespace. */
  #addHost(name: string, command: string[], channels: 'ipc'[] = []) {
    const host = spawn('unshare', ['--net', ...command], { stdio: ['pipe', 'pipe', 'inherit', ...channels] });
    onTestFinished(() => void host.kill());
    this.#hosts.set(name, host);
    return host;
  }

  #configure(name: string, ...commands: string[]) {
    this.#runAt(name, ['ip', '-batch', '-'], ['link set lo up', ...commands, ''].join('\n'));
  }

  #runAt(name: string, command: string[], input: string) {
    // nft refuses a socket, which is what Node gives a child for its input.
    execFileSync('sh', ['-c', 'cat | nsenter "$@"', 'sh', entering(this.#hosts.get(name)), ...command], { input });
  }
}
