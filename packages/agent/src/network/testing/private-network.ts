import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { type RunTool, runHostTool } from '../host-tools.ts';

export const lacksPrivateNetworks =
  spawnSync('unshare', ['--net', 'sh', '-c', 'nft list ruleset && ip link']).status !== 0;

/** A new network namespace with no default route, where 192.0.2.1 answers on ports 8001 to 8003 with the port. */
export async function privateNetwork() {
  const script = fileURLToPath(new URL('./echo-host.mjs', import.meta.url));
  const host = spawn('unshare', ['--net', process.execPath, script], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  onTestFinished(() => void host.kill());
  await once(host, 'message');
  const run: RunTool = (tool, args, input) =>
    runHostTool('nsenter', [`--net=/proc/${host.pid}/ns/net`, tool, ...args], input);
  await run('ip', ['-batch', '-'], 'link set lo up\nlink add lan type bridge\naddress add 192.0.2.1/24 dev lan\n');

  /** Gives the answer, or the error's code. Every UDP question comes from the same socket. */
  const ask = async (protocol: 'tcp' | 'udp', address: string, port: number): Promise<string> => {
    host.send({ protocol, address, port });
    return (await once(host, 'message'))[0];
  };
  return { run, ask, pid: host.pid };
}
