import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { printRow, startTable } from './scale/table.ts';
import { ServerProcesses } from './server-processes.ts';

const rounds = 101;
/** The least that any client in Node has to do. */
const bareRequest = `require('node:https').get(process.env.NOMAD_ADDR + '/v1/nodes', {
  ca: require('node:fs').readFileSync(process.env.NOMAD_CACERT), headers: { 'X-Nomad-Token': process.env.NOMAD_TOKEN },
}, (answer) => answer.pipe(process.stdout))`;

/** `node status` over TLS, from start to exit. The clients take turns, so that noise falls on all alike. */
export async function benchmarkCliCall(): Promise<void> {
  const servers = await ServerProcesses.build();
  try {
    const api = servers.apiOf(await servers.start('server'));
    const env = {
      PATH: process.env.PATH,
      NOMAD_ADDR: servers.founderFile('address'),
      NOMAD_TOKEN: servers.founderFile('admin.token'),
      NOMAD_CACERT: path.join(servers.dataDirOf('server'), 'ca.pem'),
    };
    const join = ['--server', env.NOMAD_ADDR, '--token', servers.founderFile('agent.token')];
    const agent = spawn(servers.program, ['agent', '--data-dir', servers.dataDirOf('agent'), ...join], {
      stdio: 'ignore',
    });
    const exited = once(agent, 'exit');
    while ((await api.get<object[]>('/nodes')).length === 0 && agent.exitCode === null) await sleep(250);
    agent.kill();
    await exited;
    compare(env, {
      'roost node status': [servers.program, 'node', 'status'],
      ...(process.env.NOMAD && { 'nomad node status': [process.env.NOMAD, 'node', 'status'] }),
      'Node, one bare HTTPS request': [process.execPath, '-e', bareRequest],
      'Node, nothing': [process.execPath, '-e', '0'],
    });
  } finally {
    await servers.close();
  }
}

function compare(env: NodeJS.ProcessEnv, commands: Readonly<Record<string, readonly string[]>>): void {
  const clients = Object.entries(commands).map(([name, words]) => ({ name, words, timesMs: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { name, words, timesMs } of clients) {
      const startMs = performance.now();
      const { status, stderr } = spawnSync(words[0] ?? '', words.slice(1), { env });
      if (status !== 0) throw new Error(`${name} failed: ${stderr}`);
      timesMs.push(performance.now() - startMs);
    }
  }
  startTable('Client', 'Median, ms', 'Fastest, ms');
  for (const { name, timesMs } of clients) {
    const sorted = timesMs.toSorted((a, b) => a - b);
    printRow(name, sorted[(rounds - 1) / 2] ?? 0, sorted[0] ?? 0);
  }
}
