import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { agentDaemon } from '../packages/cli/src/install/agent-daemon.ts';
import { serverDaemon } from '../packages/cli/src/install/server-daemon.ts';
import { inspectNode } from '../packages/control/src/install/portable-node.ts';
import { tarOf } from '../packages/control/src/install/tar-writer.ts';
import { ensureCertificates } from '../packages/control/src/security/certificates.ts';
import { localCluster } from './support/local-cluster.ts';
import { nodeMirror, standInNode } from './support/node-mirror.ts';
import { launch, scratchSystem } from './support/scratch-system.ts';

const tools = ['sh', 'curl', 'tar', 'gzip', 'sha256sum', 'mktemp', 'uname', 'id', 'mkdir', 'rm', 'cat', 'chmod'];
const otherArch = process.arch === 'x64' ? { machine: 'aarch64', node: 'arm64' } : { machine: 'x86_64', node: 'x64' };
const isNodePortable = Boolean((await inspectNode(process.execPath)).files);

/** A server, and a new host with a few tools and no Node. */
async function newHost() {
  const [cluster, mirror] = [await localCluster([]), await nodeMirror()];
  await cluster.daemons.get('server').says(/^curl .*\n/m);
  const [line] = /^curl .*/m.exec(cluster.daemons.get('server').stdout);
  const system = scratchSystem(cluster);
  const [bin, TMPDIR, NODE_USED] = ['bin', 'tmp', 'node-used'].map((name) => path.join(cluster.folder, name));
  for (const folder of [bin, TMPDIR]) mkdirSync(folder);
  for (const tool of tools)
    symlinkSync(
      execFileSync('sh', ['-c', `command -v ${tool}`])
        .toString()
        .trim(),
      `${bin}/${tool}`,
    );
  const env = { PATH: bin, TMPDIR, NODE_USED, ROOST_NODE_MIRROR: mirror.url };
  const provide = (tool: string, script: string | Buffer) => {
    rmSync(`${bin}/${tool}`, { force: true });
    writeFileSync(`${bin}/${tool}`, script, { mode: 0o755 });
  };
  const paste = async (text = line) => {
    const run = await launch(['/bin/sh', '-c', `${text} --root ${system.root} --name pi --routing off`], { env }).done;
    expect(readdirSync(TMPDIR)).toEqual([]);
    return run;
  };
  return {
    cluster,
    mirror,
    system,
    line,
    env,
    provide,
    paste,
    nodeUsed: () => (existsSync(NODE_USED) ? readFileSync(NODE_USED, 'utf8').trim() : undefined),
    changeArch: () => provide('uname', `#!/bin/sh\n[ $1 = -s ] && echo Linux || echo ${otherArch.machine}`),
    async joins() {
      const run = await paste();
      expect(run.code, run.output).toBe(0);
      await system.start('agent').says('Connected to');
      expect(await cluster.node('pi')).toMatchObject({ Status: 'ready' });
    },
    async isRefused(cause: string, text = line) {
      const run = await paste(text);
      expect(run.stderr).toContain(cause);
      expect(system.files()).toEqual([]);
      return run;
    },
  };
}

/** Passes requests on to the server, and may alter the answers. It has the server's own key unless given another. */
async function relay({ cluster, line }: Awaited<ReturnType<typeof newHost>>) {
  const pem = cluster.serverFile('server-key.pem');
  const state = { heard: [] as string[], alter: (_url: string, body: Buffer) => body };
  const server = https.createServer({ key: pem, cert: pem }, async ({ url, headers }, response) => {
    state.heard.push(`${url} ${headers.authorization ?? ''}`.trim());
    const options = { headers, ca: cluster.serverFile('ca.pem'), agent: false as const };
    const [answer] = await once(https.get(`${cluster.url}${url}`, options), 'response');
    const body = state.alter(url, await buffer(answer));
    response.writeHead(answer.statusCode).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return Object.assign(state, {
    server,
    line: line.replace(cluster.url, `https://127.0.0.1:${(server.address() as any).port}`),
  });
}

test("the pasted line installs with the host's own Node, joins, and may be pasted again", async () => {
  const host = await newHost();
  host.provide('node', standInNode('own'));
  await host.joins();
  expect([host.nodeUsed(), host.mirror.heard]).toEqual(['own', []]);
  // What `roost install` waits for, and then prints.
  expect(await serverDaemon.greeting(host.cluster.dataDir('server'))).toContain(host.line);
  expect(await agentDaemon.greeting(host.system.at('/var/lib/roost/agent'))).toEqual([
    expect.stringContaining((await host.cluster.node('pi')).ID.slice(0, 8)),
  ]);

  const state = () => [host.system.unit('agent'), host.system.read('/var/lib/roost/agent/identity.json')];
  const before = state();
  expect((await host.paste()).code).toBe(0);
  expect(state()).toEqual(before);
});

test.skipIf(!isNodePortable)("a host whose Node is too old gets the server's", async () => {
  const host = await newHost();
  const older = `Object.defineProperty(process.versions, 'node', { value: '20.9.0' })`;
  host.provide('node', `#!/bin/sh\nexec ${process.execPath} -p "${older}; $2" "$3"`);
  await host.joins();
  expect(host.system.unit('agent')).toContain(`ExecStart=/usr/local/lib/roost/node-${process.versions.node}-`);
  expect(host.mirror.heard).toEqual([]);
});

test("a host of another architecture gets the official Node, or the one in the server's archive if there is one", async () => {
  const host = await newHost();
  host.changeArch();
  await host.joins();
  expect(host.nodeUsed()).toBe(`official-${otherArch.node}`);
  expect(host.mirror.heard.join()).not.toContain('roost1.');

  const archives = path.join(host.cluster.dataDir('server'), 'archives');
  mkdirSync(archives);
  for (const version of ['0.9.0', '0.10.0']) {
    const top = `roost-${version}-linux-${otherArch.node}`;
    const node = { path: `${top}/node/bin/node`, content: standInNode(version), isExecutable: true };
    writeFileSync(`${archives}/${top}.tar.gz`, gzipSync(tarOf([node])));
  }
  expect((await host.paste()).code).toBe(0);
  expect(host.nodeUsed()).toBe('0.10.0');
});

test('an altered official Node is never run, and with no Node to be had the script says what to do', async () => {
  const host = await newHost();
  host.changeArch();
  host.mirror.tamper();
  expect((await host.isRefused('does not match its checksum')).code).toBe(1);
  expect(host.nodeUsed()).toBeUndefined();
  host.mirror.files.clear();
  await host.isRefused(`npm run archive -- --arch ${otherArch.node}`);
});

test('a user who is not root installs through sudo, and no program has the token in its arguments', async () => {
  const host = await newHost();
  const log = path.join(host.cluster.folder, 'calls');
  const logging = (tool: string, program: string) =>
    host.provide(tool, `#!/bin/sh\necho ${tool} "$@" >>${log}\nexec ${program} "$@"`);
  logging('curl', realpathSync(`${host.env.PATH}/curl`));
  logging('node', process.execPath);
  logging('sudo', '');
  host.provide('id', '#!/bin/sh\necho 1000');
  // The script asks for root only if it cannot write to that folder.
  rmSync(host.system.root, { recursive: true });
  await host.joins();
  expect(readFileSync(log, 'utf8')).toMatch(/^sudo .* install agent /m);
  expect(readFileSync(log, 'utf8')).not.toContain('roost1.');
});

test('a wrong token, and an altered program, install nothing', async () => {
  const host = await newHost();
  host.provide('node', standInNode('own'));
  await host.isRefused("not the cluster's join token", host.line.replace(/\w+ sh /, `${'c'.repeat(48)} sh `));
  const between = await relay(host);
  between.alter = (url, body) => (url.endsWith('.tar.gz') ? Buffer.concat([body, Buffer.alloc(1)]) : body);
  await host.isRefused('roost.tar.gz does not match its checksum', between.line);
  expect(host.nodeUsed()).toBeUndefined();
});

test('a peer with another key is sent nothing, even if it takes over after the script has arrived', async () => {
  const host = await newHost();
  const between = await relay(host);
  const impostor = await ensureCertificates(host.cluster.folder, ['127.0.0.1'], Date.now());
  between.alter = (_, body) => {
    between.server.setSecureContext(impostor);
    return body;
  };
  await host.isRefused('Cannot download program/SHA256SUMS', between.line);
  await host.isRefused('does not match pinned public key', between.line);
  expect(between.heard).toEqual(['/install.sh']);
});

test('a script that is cut short anywhere runs no command', async () => {
  const host = await newHost();
  const script = execFileSync('sh', ['-c', host.line.split(' | ')[0]], { env: host.env, encoding: 'utf8' }).trimEnd();
  // With -x the shell shows each command that it runs. Without a token, the whole script stops at its first check.
  const traceOf = (text: string) =>
    spawnSync('/bin/sh', ['-x'], { input: text, env: host.env, encoding: 'utf8' }).stderr;
  expect(traceOf(script)).toMatch(/^\+ .*does not hold a join token/m);
  for (const { index } of script.matchAll(/[\n}]/g)) expect(traceOf(script.slice(0, index))).not.toMatch(/^\+ /m);
});
