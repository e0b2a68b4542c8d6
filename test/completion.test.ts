import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { findProgram } from './support/programs.ts';
import { shellWithCompletion } from './support/shells.ts';
import { systemJob } from './support/system-job.ts';

const oddName = 'odd$(touch${IFS}ran)`touch${IFS}ran`;*&|>ran:a=b\\!{x,y}é';
const quotedName = `quote'"d`;

function runJob(cluster: LocalCluster, ID: string) {
  const Tasks = [{ Name: 'serve', Driver: 'raw_exec', Config: { command: '/bin/true' } }];
  return cluster.api.put('/jobs', { Job: { ID, TaskGroups: [{ Name: 'main', Tasks }] } });
}

for (const name of ['bash', 'zsh', 'fish']) {
  const program = findProgram(name);
  test.runIf(program)(`Tab in ${name} completes commands, flags, files and names, which stay text`, async () => {
    const cluster = await localCluster([]);
    for (const id of [oddName, quotedName]) await runJob(cluster, id);
    cluster.write('my job.hcl', '');
    cluster.write('stash.txt', '');
    mkdirSync(path.join(cluster.folder, 'stash'));
    const type = await shellWithCompletion(cluster, name, program);
    const lines: [string, string[]][] = [
      ['roost depl\tprom\t--deta\t', ['deployment', 'promote', '--detach']],
      ['roost get -o=ya\t', ['get', '-o=yaml']],
      ['roost run my\t', ['run', 'my job.hcl']],
      ['roost apply --filename=my\t', ['apply', '--filename=my job.hcl']],
      ['roost dev -data-dir stas\tx', ['dev', '-data-dir', 'stash/x']],
      ['roost job stop my\t', ['job', 'stop', 'my']],
      ['roost job stop od\tquo\t', ['job', 'stop', oddName, quotedName]],
      ["roost status 'odd$(t\t", ['status', oddName]],
      ['roost describe job/od\t', ['describe', `job/${oddName}`]],
    ];
    for (const [keys, args] of lines) expect.soft(await type(keys), keys).toEqual(args);
    expect(existsSync(path.join(cluster.folder, 'ran'))).toBe(false);
  });
}

async function offers(cluster: LocalCluster, line: string) {
  const { stdout, stderr, code } = await cluster.cli('__complete', 'fish', `roost ${line}`);
  expect({ stderr, code }).toEqual({ stderr: '', code: 0 });
  return stdout.match(/^[^\t\n]+(?=\t)/gm) ?? [];
}

test('names come from the server and the namespace that the line is about', async () => {
  const cluster = await localCluster(['pi']);
  await cluster.cli('job', 'run', cluster.write('dns.hcl', systemJob()));
  await cluster.api.put('/namespace/media', {});
  await cluster.api.put({ path: '/var/secrets/db', query: { namespace: 'media' } }, { Items: { a: 'b' } });
  const [{ ID }] = await cluster.api.get<any[]>('/allocations');
  const { ID: deployment } = await cluster.api.get<any>('/job/dns/deployment');
  const expected = {
    'node drain -enable ': ['pi'],
    'node pool status d': ['default'],
    'logs -f ': [ID.slice(0, 8)],
    [`logs ${ID.slice(0, 8)} `]: ['serve'],
    'logs -job ': ['dns'],
    'job scale dns ': ['main'],
    'job revert dns ': ['0'],
    [`deployment status ${deployment.slice(0, 4)}`]: [deployment.slice(0, 8)],
    'status --namespace=m': ['--namespace=media'],
    'var get ': [],
    '-n media var get ': ['secrets/db'],
    'get -n media secret ': ['db'],
    'get no': ['nodes'],
    'label node ': ['pi'],
    'status -token wrong ': [],
  };
  for (const [line, words] of Object.entries(expected)) expect.soft(await offers(cluster, line), line).toEqual(words);
});

test('a server that is absent, or never answers, leaves Tab silent', async () => {
  const cluster = await localCluster();
  const mute = net.createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  onTestFinished(() => void mute.close());
  await once(mute, 'listening');
  const address = `http://127.0.0.1:${(mute.address() as net.AddressInfo).port}`;
  expect(await offers(cluster, `get -address ${address} po`)).toEqual(['pods']);
  await once(mute.close(), 'close');
  expect(await offers(cluster, `job status -address ${address} `)).toEqual([]);
});
