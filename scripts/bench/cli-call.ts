import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { percentile } from './fleet.ts';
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
    await servers.start('server');
    const env = {
      PATH: process.env.PATH,
      NOMAD_ADDR: servers.founderFile('address'),
      NOMAD_TOKEN: servers.founderFile('admin.token'),
      NOMAD_CACERT: path.join(servers.dataDirOf('server'), 'ca.pem'),
    };
    await servers.stop(await servers.startAgent(), 'SIGTERM');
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
  for (const { name, timesMs } of clients) printRow(name, percentile(timesMs, 50), percentile(timesMs, 0));
}
