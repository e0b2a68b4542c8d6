import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** A file's content, or a function that makes something else at its path. */
export type Content = string | Uint8Array | ((file: string) => unknown);

export interface Call {
  readonly args: readonly string[];
  readonly files: Readonly<Record<string, Content>>;
}

const batch = `
  const [roost, calls] = [process.argv[1], JSON.parse(process.argv[2])];
  for (const { folder, args } of calls) {
    process.chdir(folder);
    process.argv = [process.execPath, roost, ...args];
    await (await import(roost)).default.run();
    process.stdout.write('\\0' + process.exitCode + '\\0');
    process.stderr.write('\\0');
  }
  process.exitCode = 0;`;

/**
 * Runs each call in a folder of its own, all in one process that is killed if it passes either cap. A call that did
 * not end has no code.
 */
export function runCapped(roost: string, calls: readonly Call[], caps: { heapMiB: number; cpuSeconds: number }) {
  const root = mkdtempSync(path.join(os.tmpdir(), 'roost-capped-'));
  const slowdown = Number(process.env.SLOWDOWN ?? 1);
  try {
    const placed = calls.map(({ args, files }, index) => {
      const folder = path.join(root, String(index), 'app');
      for (const [name, content] of Object.entries(files)) write(path.join(folder, name), content);
      mkdirSync(folder, { recursive: true });
      return { folder, args };
    });
    const node = [process.execPath, `--max-old-space-size=${caps.heapMiB}`, '--input-type=module', '-e', batch];
    const { stdout, stderr } = spawnSync(
      'prlimit',
      [`--cpu=${caps.cpuSeconds * slowdown}`, '--core=0', ...node, roost, JSON.stringify(placed)],
      // The timeout is for a call that waits for ever, which uses no processor time.
      {
        encoding: 'utf8',
        env: { PATH: process.env.PATH, HOME: root },
        maxBuffer: 2 ** 26,
        timeout: 200_000 * slowdown,
      },
    );
    const [printed, said] = [stdout.split('\0'), stderr.split('\0')];
    return placed.map(({ folder }, index) => ({
      code: printed[2 * index + 1] === undefined ? undefined : Number(printed[2 * index + 1]),
      stdout: (printed[2 * index] ?? '').replaceAll(folder, '.'),
      stderr: (said[index] ?? '').replaceAll(folder, '.'),
    }));
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

function write(file: string, content: Content) {
  mkdirSync(path.dirname(file), { recursive: true });
  if (typeof content === 'function') content(file);
  else writeFileSync(file, content);
}
