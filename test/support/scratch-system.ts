import { type SpawnOptions, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { type LocalCluster, Run } from './local-cluster.ts';

/** Runs any program, and kills it when the test ends. */
export function launch([program, ...args]: string[], options: SpawnOptions = {}, input = '') {
  const child = spawn(program, args, options);
  child.stdin.on('error', () => {}).end(input);
  const run = new Run(child);
  onTestFinished(async () => void (await run.kill()));
  return run;
}

/** A folder for `--root`, which stands for a host's whole disk. */
export function scratchSystem(cluster: LocalCluster, name = 'root') {
  const root = path.join(cluster.folder, name);
  mkdirSync(root);
  const at = (file: string) => path.join(root, file);
  const read = (file: string) => readFileSync(at(file), 'utf8');
  const unit = (role: string) => read(`/etc/systemd/system/roost-${role}.service`);
  return {
    root,
    at,
    read,
    unit,
    write(file: string, content: string, mode = 0o644) {
      mkdirSync(path.dirname(at(file)), { recursive: true });
      writeFileSync(at(file), content, { mode });
    },
    /** Every file and link, but no folders. */
    files: () =>
      readdirSync(root, { recursive: true, withFileTypes: true })
        .filter((entry) => !entry.isDirectory())
        .map((entry) => path.join(entry.parentPath, entry.name).slice(root.length))
        .sort(),
    /** Runs a unit's command, which must need no quotes, with its variables, and with its paths moved under the root. */
    start(role: string) {
      const [node, ...words] = /^ExecStart=(.*)/m.exec(unit(role))[1].split(' ');
      const variables = `${read(`/etc/roost/${role}.env`)}${/^Environment=(.*)/m.exec(unit(role))[1]}`;
      const env = Object.fromEntries(variables.split('\n').map((line) => line.replaceAll('"', '').split(/=(.*)/, 2)));
      const moved = words.map((word) => word.replace(/^(--[\w-]+=)?\//, `$1${root}/`));
      return launch([existsSync(at(node)) ? at(node) : node, ...moved], { cwd: root, env: { ...cluster.env, ...env } });
    },
  };
}
