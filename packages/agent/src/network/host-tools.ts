import { execFile } from 'node:child_process';
import { systemCodeOf } from '@roost/shared/errors';
import { toolPath } from '../drivers/raw-exec/command.ts';

const packageOf = { nft: 'nftables', ip: 'iproute2', iptables: 'iptables', nsenter: 'util-linux' } as const;

/** Resolves with what the tool printed. A failure's message is fit for the operator. */
export type RunTool = (tool: keyof typeof packageOf, args: readonly string[], input?: string) => Promise<string>;

const deadlineMs = 30_000;

export const runHostTool: RunTool = (tool, args, input = '') =>
  new Promise((resolve, reject) => {
    const options = { env: { PATH: toolPath(), LC_ALL: 'C' }, timeout: deadlineMs, maxBuffer: 256 * 1024 * 1024 };
    const child = execFile(tool, args, options, (cause, stdout, stderr) => {
      if (!cause) return resolve(stdout);
      if (systemCodeOf(cause) === 'ENOENT')
        return reject(new Error(`"${tool}" is missing. Install ${packageOf[tool]}.`, { cause }));
      const problem = stderr.includes('not permitted')
        ? 'The agent may not change the firewall. Run it as root.'
        : `${tool} failed: ${(stderr || cause.message).split('\n', 1)[0]}`;
      reject(new Error(problem, { cause }));
    });
    // A tool that exits without reading says why in its exit status.
    child.stdin?.on('error', () => {}).end(input);
  });
