import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';
import { runMainJob } from './support/main-job.ts';

// These download packages, so .ci/run asks for them in a step of their own.
describe.runIf(process.env.ROOST_TEST_NPM)('npm install -g', { timeout: 600_000, retry: 0 }, () => {
  let scratch: string;
  let repository: string;
  // What `npx` or `npm test` exports would steer the npm under test back to the checkout.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_(registry|cache|userconfig))/.test(name),
  );
  const PATH = process.env.PATH.split(':')
    .filter((folder) => !folder.includes('node_modules'))
    .join(':');

  async function run(cwd: string, [program, ...args]: string[], env = {}) {
    const options = { cwd, env: { ...Object.fromEntries(inherited), PATH, ...env } };
    return (await promisify(execFile)(program, args, options)).stdout;
  }

  beforeAll(async () => {
    scratch = realpathSync(mkdtempSync(path.join(os.tmpdir(), 'roost-npm-')));
    repository = path.join(scratch, 'repository');
    const files = (await run('.', ['git', 'ls-files', '-zco', '--exclude-standard'])).split('\0');
    for (const file of files.filter(existsSync)) cpSync(file, path.join(repository, file));
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgsign=false'];
    for (const words of [['init'], ['add', '.'], ['commit', '-qm', 'Test']])
      await run(repository, ['git', ...identity, ...words]);
  });
  afterAll(() => rmSync(scratch, { recursive: true, force: true }));

  async function installAndUse(prefix: string, spec: string, env = {}) {
    await run(scratch, ['npm', 'install', '-g', '--prefer-offline', '--prefix', prefix, spec], env);
    const installed = path.join(prefix, 'lib/node_modules/roost');
    expect(realpathSync(installed)).toBe(installed);
    expect(Number.parseInt(await run(scratch, ['du', '-sk', prefix]), 10) * 1024).toBeLessThan(5e6);
    const notices = readFileSync(path.join(installed, 'dist/LICENSES.txt'), 'utf8');
    for (const name of ['hono', 'ws', 'preact', '@xterm/xterm']) expect(notices).toContain(`\n${name} `);

    const cluster = await localCluster();
    cluster.command = [path.join(prefix, 'bin/roost')];
    await runMainJob(cluster);
  }

  test('from a packed tarball, and then from a git URL over it', async () => {
    const prefix = path.join(scratch, 'prefix');
    const packed = await run(repository, ['npm', 'pack', '--prefer-offline', '--pack-destination', scratch]);
    rmSync(path.join(repository, 'node_modules'), { recursive: true });
    await installAndUse(prefix, path.join(scratch, packed.trim().split('\n').at(-1)));
    await installAndUse(prefix, `git+file://${repository}`);
  });

  test('from a git URL with npm 10', async () => {
    const older = path.join(scratch, 'npm-10');
    await run(scratch, ['npm', 'install', '-g', '--prefer-offline', '--prefix', older, 'npm@10']);
    const env = { PATH: `${older}/bin:${PATH}` };
    expect(await run(scratch, ['npm', '--version'], env)).toMatch(/^10\./);
    await installAndUse(path.join(scratch, 'prefix-10'), `git+file://${repository}`, env);
  });
});
