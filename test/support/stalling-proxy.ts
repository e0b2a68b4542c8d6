import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

export type Direction = 'to the server' | 'from the server' | 'both ways';

interface Link {
  readonly near: Socket;
  readonly far: Socket;
  stalled?: Direction;
}

/** A TCP proxy whose connections can stop passing bytes, and then tell neither end when the other closes. */
export async function stallingProxy(serverUrl: string) {
  const target = new URL(serverUrl);
  const links: Link[] = [];
  let stallsNext: { direction: Direction; afterChunks: number } | undefined;
  const server = createServer((near) => {
    const link: Link = { near, far: connect(Number(target.port), target.hostname) };
    const plan = stallsNext;
    stallsNext = undefined;
    links.push(link);
    const pass = (from: Socket, to: Socket, direction: Direction) => {
      from.on('error', () => {}).on('close', () => link.stalled || to.destroy());
      from.on('data', (chunk) => {
        if (plan && plan.afterChunks-- === 0) link.stalled = plan.direction;
        if (link.stalled !== direction && link.stalled !== 'both ways') to.write(chunk);
      });
    };
    pass(link.near, link.far, 'to the server');
    pass(link.far, link.near, 'from the server');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of links.flatMap(({ near, far }) => [near, far])) socket.destroy();
  });
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Stalls those that are open, and gives them. Later ones work. */
    stall(direction: Direction) {
      const open = links.filter(({ near, stalled }) => !near.destroyed && !stalled);
      for (const link of open) link.stalled = direction;
      return open;
    },
    stallNext(direction: Direction, afterChunks: number) {
      stallsNext = { direction, afterChunks };
    },
  };
}
