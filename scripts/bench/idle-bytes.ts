import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { printRow, startTable } from './scale/table.ts';
import { ServerProcesses } from './server-processes.ts';

/** IPv4, and TCP with timestamps. */
const headerBytes = 52;
const settleMs = 5000;
const daySeconds = 86_400;

interface Count {
  bytes: number;
  /** Each piece that the relay reads is one packet, as all are far smaller than a segment while nothing happens. */
  packets: number;
}

/** A real agent that has nothing to do, behind a relay that counts its TLS bytes. */
export async function benchmarkIdleBytes(span = '120'): Promise<void> {
  const seconds = Number(span);
  if (!(seconds > 0 && seconds % 10 === 0))
    throw new Error(`"${span}" is no number of seconds. Give a multiple of 10.`);
  const servers = await ServerProcesses.build();
  const [up, down]: [Count, Count] = [
    { bytes: 0, packets: 0 },
    { bytes: 0, packets: 0 },
  ];
  const relay = net.createServer({ noDelay: true }, (near) => {
    const far = net.connect(Number(new URL(servers.founderFile('address')).port), '127.0.0.1').setNoDelay();
    forward(near, far, up);
    forward(far, near, down);
  });
  try {
    await servers.start('server');
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const url = `https://127.0.0.1:${(relay.address() as net.AddressInfo).port}`;
    const agent = await servers.startAgent(url);
    try {
      await sleep(settleMs);
      console.log(`Joining, with the fetch of the CA: ${up.bytes} bytes up and ${down.bytes} down, in TLS.`);
      for (const count of [up, down]) Object.assign(count, { bytes: 0, packets: 0 });
      await sleep(seconds * 1000);
      if (agent.child.exitCode !== null) throw new Error(`The agent has exited with code ${agent.child.exitCode}.`);
      printCounts(up, down, seconds);
    } finally {
      await servers.stop(agent, 'SIGTERM');
    }
  } finally {
    relay.close();
    await servers.close();
  }
}

function forward(from: net.Socket, to: net.Socket, count: Count): void {
  from.on('data', (piece) => {
    count.bytes += piece.length;
    count.packets += 1;
  });
  from.on('error', () => to.destroy()).pipe(to);
}

function printCounts(up: Count, down: Count, seconds: number): void {
  // A pong acknowledges its ping, and takes a packet of its own to acknowledge.
  const acknowledgements = { bytes: 0, packets: down.packets };
  const all = { bytes: up.bytes + down.bytes, packets: up.packets + down.packets + acknowledgements.packets };
  startTable(`Idle for ${seconds} s`, 'TLS bytes', 'Packets', 'TLS bytes a day', `With ${headerBytes} bytes a packet`);
  for (const [name, { bytes, packets }] of Object.entries({ up, down, acknowledgements, all })) {
    const perDay = [bytes, bytes + packets * headerBytes].map((amount) => (amount * daySeconds) / seconds);
    printRow(name, bytes, packets, ...perDay);
  }
}
