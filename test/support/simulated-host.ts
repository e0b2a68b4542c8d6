import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { standInSystemctl } from '../../packages/agent/src/testing/scratch-host.ts';
import type { LocalCluster } from './local-cluster.ts';

let nextPort = 12_000;

/**
 * An agent whose host is a folder, with stand-ins for its programs. Its reboot command changes the boot id and kills
 * the agent, and the server too if it `carriesServer`. The host's tasks are then killed, and it all starts again.
 */
export async function simulatedHost(cluster: LocalCluster, name: string, { carriesServer = false } = {}) {
  const root = path.join(cluster.folder, name, 'root');
  const read = (file: string) => readFileSync(path.join(root, file), 'utf8');
  const write = (file: string, text: string, mode = 0o644) => writeFileSync(path.join(root, file), text, { mode });
  for (const folder of ['etc', 'run', 'boot', 'units', '../bin'])
    mkdirSync(path.join(root, folder), { recursive: true });
  const standIn = (program: string, script: string) => write(`../bin/${program}`, `#!/bin/sh\n${script}\n`, 0o755);
  standIn('systemctl', `exec '${standInSystemctl}' "$@"`);
  for (const program of ['apt-get', 'dpkg']) standIn(program, `echo "${program} $*" >> ../log`);
  write('../log', '');
  write('../boot_id', 'first');
  nextPort += 100;
  const config = cluster.write(
    `${name}.hcl`,
    `client {
      min_dynamic_port = ${nextPort}
      max_dynamic_port = ${nextPort + 99}
      host_updates {
        enabled           = true
        root              = "${root}"
        boot_id_file      = "${root}/../boot_id"
        systemctl_command = "${standInSystemctl}"
        reboot_command    = "echo reboot >> ../log; rm -f run/*; echo $$ > ../boot_id; kill -9 $(cat ../pids)"
      }
    }`,
  );
  const host = {
    root,
    read,
    write,
    standIn,
    log: () => read('../log').split('\n').filter(Boolean),
    /** For each reboot, how many processes of tasks it took down. */
    casualties: [] as number[],
  };

  let isOver = false;
  let rebooting = Promise.resolve();
  const boot = () => {
    const identity = ['--data-dir', cluster.dataDir(name), '--name', name, '--advertise', '127.0.0.1'];
    const join = ['--server', cluster.url, '--token', cluster.serverFile('agent.token')];
    const env = { PATH: `${root}/../bin:${process.env.PATH}`, ...(!carriesServer && { ROOST_MACHINE_ID: name }) };
    const agent = cluster.spawn(['agent', ...identity, ...join, '--allow', 'raw_exec', '--config', config], { env });
    const daemons = carriesServer ? [cluster.daemons.get('server'), agent] : [agent];
    cluster.daemons.set(name, agent);
    write('../pids', daemons.map(({ child }) => child.pid).join(' '));
    void Promise.all(daemons.map(({ done }) => done)).then(() => {
      if (!isOver) rebooting = reboot();
    });
  };
  const reboot = async () => {
    const tasks = cluster.processes().filter(({ env }) => env.NOMAD_ALLOC_DIR.startsWith(`${cluster.dataDir(name)}/`));
    host.casualties.push(tasks.length);
    for (const { pid } of tasks) process.kill(pid, 'SIGKILL');
    if (carriesServer) await cluster.startServer();
    boot();
  };
  // These hooks run last first, so this one comes before the cluster kills its agents.
  onTestFinished(() => {
    isOver = true;
    return rebooting;
  });
  boot();
  await expect.poll(async () => (await cluster.node(name))?.Status ?? cluster.daemons.get(name).output).toBe('ready');
  return host;
}
