import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import path from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { EtcdClient } from '@roost/control/etcd/client';
import { everything } from '@roost/control/etcd/layout';
import type { Route } from '@roost/shared/frontend';
import { type Site, until } from '../site/site.ts';
import type { FormatName } from './current.ts';
import { listInterface } from './interface.ts';
import { runNetworkParts } from './network-files.ts';
import { type Files, filesIn, placeholders } from './shelf.ts';
import { fillCluster, readAnswers, upgradeAgent, useStreams } from './story.ts';
import { type Line, poseAsCopy, tapAgentSocket } from './wiretap.ts';

const asJson = (value: unknown): string => `${JSON.stringify(value, null, 1)}\n`;
const asLines = (values: readonly unknown[]): string => values.map((value) => `${JSON.stringify(value)}\n`).join('');

/** Runs a cluster, and gives what it stored and said. Each fixture stands alone, so that it can outlive the others. */
export async function record(site: Site): Promise<Record<FormatName, Files>> {
  mkdirSync(site.dataDir('server'));
  writeFileSync(path.join(site.dataDir('server'), 'admin.token'), 'admin-token-that-is-for-tests-only\n');
  await Promise.all([site.startServer(), site.startEngine()]);
  const tap = await tapAgentSocket(site);
  try {
    const { ID: nodeId } = await startAgent(site, tap.url);
    const tokens = await fillCluster(site, tap);
    const volume = await useStreams(site, tap, nodeId);
    const lookups = path.join(site.dataDir('pi'), 'lookups.json');
    await until('the agent to store its lookups', () => lookups in filesIn(site.dataDir('pi'), site.dataDir('pi')));

    const answers = { 'answers.json': asJson(await readAnswers(site)) };
    const backup = await buffer(await site.api.stream('/operator/snapshot'));
    const server = filesIn(site.dataDir('server'), 'data');
    const agent = filesIn(site.dataDir('pi'), 'data');
    const conversation = [...tap.lines];
    const network = path.join(site.folder, 'network');
    mkdirSync(network);
    await runNetworkParts(network, frameIn<{ routes: Route[] }>(conversation, 'routes')?.routes);
    const labels = await readLabels(site);

    const copy = await poseAsCopy(site, frameIn(conversation, 'hello') ?? {});

    // Only a cluster of several servers has etcd, and tells its agents where else to go.
    await site.startServer('second', [
      '--join',
      site.serverFile('address'),
      '--token',
      site.serverFile('server.token'),
    ]);
    const servers = await until('a list of servers', () => frameIn(tap.lines, 'servers'));
    const pairs = await readEtcd(site);
    const member = filesIn(site.dataDir('server'), 'member', /^(membership\.json|etcd-.*\.pem)$/);
    const programs = { 'upgraded/programs.json': await upgradeAgent(site) };
    return {
      server: { ...server, ...member, ...answers, 'tokens.json': asJson({ ...tokens, atMs: Date.now() }) },
      etcd: { 'pairs.jsonl': asLines(pairs) },
      backup: { 'backup.snap': backup, ...answers },
      agent: { ...agent, ...filesIn(network, 'network'), ...programs },
      labels: { 'labels.json': asJson(labels) },
      volume: { 'volume.tar': volume },
      install: installAgent(site),
      protocol: {
        ...server,
        'agent/identity.json': agent['data/identity.json'] ?? '',
        'frames.jsonl': asLines([...conversation, ...[servers, copy].map((frame) => ({ from: 'server', frame }))]),
      },
      interface: { 'interface.txt': `${(await listInterface()).join('\n')}\n` },
    };
  } finally {
    tap.close();
  }
}

/** Its host is a folder, and its Docker a stand-in. */
function startAgent(site: Site, url: string): ReturnType<Site['startAgent']> {
  const [root, config] = [path.join(site.folder, 'root'), path.join(site.folder, 'pi.hcl')];
  mkdirSync(path.join(root, 'etc'), { recursive: true });
  writeFileSync(path.join(root, 'etc/motd'), 'original\n');
  const updates = `enabled = true\nroot = "${root}"\nsystemctl_command = "true"\nreboot_command = "true"`;
  writeFileSync(config, `client {\nhost_updates {\n${updates}\n}\n}\n`);
  return site.startAgent('pi', ['--allow', 'raw_exec', '--config', config], {
    url,
    env: { DOCKER_HOST: `unix://${site.engineSocket}` },
  });
}

/** What a later install reads, without the copies of the programs. */
function installAgent(site: Site): Files {
  const root = path.join(site.folder, 'installed');
  mkdirSync(root);
  const flags = ['--server', placeholders.url, '--token', site.serverFile('agent.token'), '--meta', 'rack=r1'];
  execFileSync(process.execPath, [site.program, 'install', 'agent', '--root', root, ...flags], { env: {} });
  return filesIn(root, 'root', /(roost\/agent\.(json|env)|system\/roost-agent\.service|bin\/roost)$/);
}

function frameIn<Frame>(lines: readonly Line[], type: string): Frame | undefined {
  return lines.flatMap((line) => ('frame' in line && line.frame.type === type ? [line.frame as Frame] : [])).at(-1);
}

async function readLabels({ engineSocket }: Site): Promise<unknown[]> {
  const containers = await new Promise((resolve, reject) => {
    get({ socketPath: engineSocket, path: '/containers/json' }, (response) => resolve(json(response))).on(
      'error',
      reject,
    );
  });
  return (containers as { Labels: unknown }[]).map(({ Labels }) => Labels);
}

async function readEtcd(site: Site): Promise<{ key: string; value: string }[]> {
  const { settings } = JSON.parse(site.serverFile('membership.json'));
  const pem = readFileSync(path.join(site.dataDir('server'), 'etcd-member-key.pem'), 'utf8');
  const client = new EtcdClient([`https://127.0.0.1:${settings.etcdClientPort}`], {
    ca: site.serverFile('etcd-ca.pem'),
    cert: pem,
    key: pem,
  });
  try {
    const { pairs } = await client.range(everything);
    return pairs.map(({ key, value }) => ({ key, value: value.toString() }));
  } finally {
    client.close();
  }
}
