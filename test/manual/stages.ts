import { inject } from 'vitest';
import { simulatedHost } from '../support/simulated-host.ts';
import { root } from './pages.ts';
import type { Reader } from './reader.ts';

/** What a page takes for granted. */
export interface Stage {
  /** A server is started, and an agent of each name. Without this, the page starts what it needs. */
  nodes?: string[];
  needsEtcd?: boolean;
  /** Those that it uses besides roost and the likes of cat. */
  programs?: string[];
  prepare?(reader: Reader): unknown;
  /** By how a command starts, why it is not run. Its calls of roost are still parsed. */
  excused?: Record<string, string>;
}

const installsPackages = 'It downloads packages, and would replace those that the test runs on';

const needsSystemd = "It needs root's systemd";
const needsTraefik = 'It needs Traefik on ports 80 and 443. test/discovery.test.ts runs these jobs on other ports';

const processJob = (name: string, { job = '', tasks = [name], script = 'echo started; exec sleep 600' } = {}) => `
job "${name}" {
  ${job}
  group "${name}" {
    ${tasks.map((task) => `task "${task}" {\ndriver = "raw_exec"\nconfig {\ncommand = "sh"\nargs = ["-c", ${JSON.stringify(script)}]\n}\n}`).join('\n')}
  }
}`;
const quickly = 'update {\nmin_healthy_time = "1ms"\n}';

async function runJob(reader: Reader, name: string, options: Parameters<typeof processJob>[1] = {}) {
  reader.save(`${name}.nomad.hcl`, processJob(name, { job: quickly, ...options }));
  await reader.given(`roost job run ${name}.nomad.hcl`);
}

/** A service would be this machine's own, so the same daemons run in the foreground. */
function withoutServices({ standIns }: Reader) {
  const server = 'https://192.168.1.10:4646';
  const installLine = `curl -fsSk --pinnedpubkey sha256//… ${server}/install.sh | ROOST_JOIN_TOKEN=roost1.… sh -s --`;
  standIns.set(installLine, `roost agent --server ${server} --token roost1.…`);
  standIns.set('sudo roost install', 'roost').set('sudo roost', 'roost');
}

export const stages: Record<string, Stage> = {
  'README.md': {
    prepare(reader) {
      reader.script('npm', `ROOST_BUNDLE='${inject('roost')}' exec npm --prefix '${root}' "$@"`);
      reader.standIns.set('npm ci && npm run demo', 'npm run demo');
      withoutServices(reader);
    },
    excused: { 'npm ci && npm test': 'It is what runs this test' },
  },
  'docs/getting-started.md': { prepare: withoutServices, excused: { 'npm ci': installsPackages } },
  'docs/install.md': {
    excused: {
      'sudo roost': needsSystemd,
      curl: needsSystemd,
      'npm run archive': 'It downloads Node',
      tar: needsSystemd,
      docker: 'It needs a Docker engine',
    },
  },
  'docs/job-files.md': { nodes: ['pi-1'] },
  'docs/rollouts.md': { nodes: ['pi-1', 'pi-2', 'pi-3'] },
  'docs/high-availability.md': { nodes: [], needsEtcd: true },
  'docs/host-updates.md': {
    nodes: [],
    prepare: ({ cluster }) => Promise.all(['pi-1', 'pi-2'].map((name) => simulatedHost(cluster, name))),
  },
  'docs/nomad.md': {
    nodes: ['pi-1'],
    async prepare(reader) {
      await reader.given('cp -r examples/traefik jobs');
      const times = { CreateIndex: 7, ModifyIndex: 9, CreateTime: 1, ModifyTime: 1 };
      const variable = { Namespace: 'default', Path: 'nomad/jobs/traefik', ...times, Items: { cert: 'a', key: 'b' } };
      reader.save('traefik.json', JSON.stringify(variable));
      reader.save('kv.json', JSON.stringify([{ key: 'app/colour', flags: 0, value: btoa('blue') }]));
    },
    excused: { 'nomad ': 'It needs a Nomad cluster', 'consul ': 'It needs a Consul cluster' },
  },
  'docs/kubernetes.md': { nodes: ['pi-1'] },
  'docs/compose.md': { nodes: ['pi-1'] },
  'docs/operations.md': {
    nodes: ['pi-1', 'pi-2'],
    async prepare(reader) {
      await reader.given('roost job run examples/greeter-process.nomad.hcl', 'cp data/server/ca.pem .');
    },
    excused: {
      'roost doctor': "Its verdict is about this machine's clock and disks. test/doctor.test.ts runs it",
      journalctl: needsSystemd,
      'sudo roost uninstall': needsSystemd,
    },
  },

  'docs/allocations.md': {
    nodes: ['pi-1'],
    async prepare(reader) {
      const script = 'echo "GET /" > "$NOMAD_ALLOC_DIR/data/access.log"; exec sleep 600';
      await runJob(reader, 'wiki', { tasks: ['web', 'db'], script });
      const [{ ID }] = await reader.cluster.api.get<any[]>('/job/wiki/allocations');
      await runJob(reader, 'web');
      reader.standIns.set('3f2a91c0', ID.slice(0, 8)).set('pg_dump wiki', 'echo dump').set('psql wiki', 'grep dump');
    },
  },
  'docs/api.md': {
    nodes: [],
    programs: ['curl'],
    prepare({ cluster, standIns }) {
      standIns.set('DATA_DIR', 'data/server').set('https://SERVER:4646', cluster.url);
      // Otherwise a refusal too would exit with 0.
      standIns.set('curl ', 'curl --fail ');
    },
  },
  'docs/backups.md': { nodes: [] },
  'docs/batch.md': {
    nodes: ['pi-1'],
    async prepare(reader) {
      reader.save('photo.json', '{}');
      await runJob(reader, 'resize', { job: 'type = "batch"\nparameterized {\nmeta_required = ["size"]\n}' });
    },
  },
  'docs/cli.md': {
    nodes: ['pi-2'],
    async prepare(reader) {
      const job = 'type = "system"\nupdate {\ncanary = 100\nmin_healthy_time = "1ms"\n}';
      await runJob(reader, 'dns', { job });
      reader.save('dns.nomad.hcl', processJob('dns', { job, script: 'exec sleep 700' }));
      reader.save('smoke-test', '#!/bin/sh\n', 0o755);
      await reader.given(
        'mkdir -p roost .config/fish/completions',
        'cp data/server/ca.pem data/server/admin.token roost',
      );
    },
  },
  'docs/cli-reference.md': { excused: { '': 'Each example stands alone, and names jobs and files of its own' } },
  'docs/configuration.md': {},
  'docs/failures.md': { nodes: ['pi-2'] },
  'docs/monitoring.md': {
    nodes: [],
    async prepare(reader) {
      reader.standIns.set('https://ntfy.sh', `-format ntfy ${await reader.webServer()}`);
    },
  },
  'docs/revisions.md': {
    nodes: ['pi-1'],
    async prepare(reader) {
      const template = {
        metadata: { labels: { app: 'web' } },
        spec: { containers: [{ name: 'nginx', image: 'nginx:1.26' }] },
      };
      const spec = { selector: { matchLabels: { app: 'web' } }, template };
      reader.save(
        'web.json',
        JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec }),
      );
      await reader.given('roost apply -f web.json');
    },
  },
  'docs/scale.md': { excused: { 'npm run bench': 'It takes minutes, and a quiet machine' } },
  'docs/tokens.md': {
    nodes: ['pi-1'],
    prepare: (reader) => reader.save('site.nomad.hcl', processJob('site', { job: quickly })),
  },
  'docs/ui.md': { nodes: [] },
  'docs/upgrades.md': {
    nodes: ['pi-1'],
    async prepare(reader) {
      reader.save('canary.hcl', 'node_pool "canary" {}');
      await reader.given('roost apply -f canary.hcl');
    },
    excused: { 'sudo roost install': needsSystemd },
  },
  'docs/variables.md': { nodes: [], prepare: (reader) => reader.save('password.txt', 'correct horse') },
  'docs/volumes.md': {
    nodes: ['pi-1', 'pi-2'],
    prepare: (reader) => reader.given('roost apply -f examples/compose --node pi-1', 'roost rollout status counter'),
  },

  'examples/traefik/README.md': {
    nodes: [],
    programs: ['openssl'],
    prepare: (reader) => reader.given('cd examples/traefik'),
    excused: { 'roost job run': needsTraefik, curl: needsTraefik },
  },
};
