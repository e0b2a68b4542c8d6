import dgram from 'node:dgram';
import { once } from 'node:events';
import { readdir, readlink } from 'node:fs/promises';
import net from 'node:net';
import { defaultDynamicPorts } from '@roost/agent/host/facts';
import { readSystemFile } from '@roost/agent/host/system-file';
import { readMembership } from '@roost/control/servers/membership';
import { messageOf, systemCodeOf } from '@roost/shared/errors';
import { endpointOf } from '@roost/shared/server-address';
import { readLocalServer } from '../client/local-server.ts';
import { type Finding, ok, problem, warning } from './finding.ts';
import type { Daemon } from './subject.ts';

interface Wanted {
  readonly purpose: string;
  readonly protocol: 'tcp' | 'udp';
  readonly address: string;
  readonly port: number;
  /** The flag that chooses another. */
  readonly flag: string;
}

export interface PortRange {
  readonly min: number;
  readonly max: number;
}

/** A daemon that runs holds its own ports, so only one that does not has them tried. */
export async function checkPorts(daemon: Daemon): Promise<Finding[]> {
  const wanted = daemon.role === 'server' ? await serverPorts(daemon) : agentPorts(daemon);
  const findings =
    daemon.standing === 'running'
      ? wanted.map(({ purpose, protocol, port }) => ok(`Port ${port}/${protocol} is for ${purpose}, which is running.`))
      : await Promise.all(wanted.map(tryPort));
  if (daemon.role === 'server') return findings;
  const { minDynamicPort: min = defaultDynamicPorts.min, maxDynamicPort: max = defaultDynamicPorts.max } =
    daemon.config;
  const [low, high] = (await readSystemFile('/proc/sys/net/ipv4/ip_local_port_range')).split(/\s+/).map(Number);
  return [...findings, judgeDynamicPorts({ min, max }, { min: low || 0, max: high || 0 })];
}

export function judgeDynamicPorts(tasks: PortRange, outgoing: PortRange): Finding {
  const message = `Tasks get ports from ${tasks.min} to ${tasks.max}`;
  if (tasks.max < outgoing.min || outgoing.max < tasks.min) return ok(`${message}.`);
  return warning(
    `${message}, and outgoing connections from ${outgoing.min} to ${outgoing.max}, so a task may find its port taken.`,
    `sudo sysctl -w net.ipv4.ip_local_reserved_ports=${tasks.min}-${tasks.max}, or move min_dynamic_port and max_dynamic_port.`,
  );
}

async function serverPorts({ config, dataDir }: Daemon): Promise<Wanted[]> {
  const membership = await readMembership(dataDir).catch(() => undefined);
  const lastUrl = (await readLocalServer(dataDir))?.address;
  const port = config.port ?? (lastUrl ? endpointOf(new URL(lastUrl)).port : 4646);
  const on = { protocol: 'tcp', address: config.bind ?? '0.0.0.0' } as const;
  const own = { ...on, purpose: 'the server', port, flag: '--port' };
  if (!membership && !config.servers) return [own];
  const { etcdClientPort = port + 1, etcdPeerPort = port + 2 } = { ...membership?.settings, ...config };
  return [
    own,
    { ...on, purpose: "the server's etcd", port: etcdClientPort, flag: '--etcd-client-port' },
    { ...on, purpose: "the server's etcd", port: etcdPeerPort, flag: '--etcd-peer-port' },
  ];
}

function agentPorts({ config: { dns, consulApi } }: Daemon): Wanted[] {
  const wanted: Wanted[] = [];
  for (const protocol of ['udp', 'tcp'] as const) {
    if (dns && dns !== 'off') wanted.push({ ...dns, protocol, purpose: "the agent's DNS", flag: '--dns' });
  }
  if (consulApi && consulApi !== 'off') {
    wanted.push({ ...consulApi, protocol: 'tcp', purpose: "the agent's Consul routes", flag: '--consul-api' });
  }
  return wanted;
}

async function tryPort(wanted: Wanted): Promise<Finding> {
  const { purpose, protocol, address, port, flag } = wanted;
  const subject = `Port ${port}/${protocol}, for ${purpose},`;
  const socket =
    protocol === 'tcp'
      ? net.createServer().listen({ host: address, port })
      : dgram.createSocket(net.isIPv6(address) ? 'udp6' : 'udp4').bind(port, address);
  try {
    await once(socket, 'listening');
    return ok(`${subject} is free.`);
  } catch (error) {
    const code = systemCodeOf(error);
    if (code === 'EACCES') return problem(`${subject} needs root.`, `Run as root, or give ${flag} a port above 1023.`);
    if (code !== 'EADDRINUSE') {
      return problem(
        `${subject} cannot be opened on ${address}: ${messageOf(error)}.`,
        "Give one of this host's addresses: ip addr",
      );
    }
    const holder = await holderOf(wanted);
    const free = holder?.startsWith('systemd-resolve')
      ? 'Set DNSStubListener=no in /etc/systemd/resolved.conf and restart systemd-resolved'
      : 'Stop that program';
    return problem(
      `${subject} is taken by ${holder ?? "another user's program"}.`,
      `${free}, or choose another port with ${flag}.`,
    );
  } finally {
    socket.close();
  }
}

async function holderOf({ protocol, port }: Wanted): Promise<string | undefined> {
  const tables = await Promise.all([protocol, `${protocol}6`].map((name) => readSystemFile(`/proc/net/${name}`)));
  const listening = protocol === 'tcp' ? '0A' : '07';
  const sockets = tables
    .flatMap((table) => table.split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local = '', , state]) => state === listening && Number.parseInt(local.slice(-4), 16) === port)
    .map((columns) => `socket:[${columns[9]}]`);
  for (const pid of (await readdir('/proc').catch(() => [])).filter((name) => /^\d+$/.test(name))) {
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
    const targets = await Promise.all(descriptors.map((name) => readlink(`/proc/${pid}/fd/${name}`).catch(() => '')));
    if (targets.some((target) => sockets.includes(target)))
      return `${await readSystemFile(`/proc/${pid}/comm`)} (process ${pid})`;
  }
  return undefined;
}
