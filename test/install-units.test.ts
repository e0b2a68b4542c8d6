import { spawnSync } from 'node:child_process';
import { appendFileSync, chmodSync, cpSync, existsSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, inject, test } from 'vitest';
import { copyOf, fixturesOf } from './support/format-fixtures.ts';
import { localCluster } from './support/local-cluster.ts';
import { findProgram } from './support/programs.ts';
import { scratchSystem } from './support/scratch-system.ts';
import { systemJob } from './support/system-job.ts';

const analyze = findProgram('systemd-analyze');
const canAddUsers = Boolean(findProgram('systemd-sysusers')) && process.getuid() === 0;
const token = `roost1.${'a'.repeat(64)}.${'b'.repeat(48)}`;
const join = ['--server', '127.0.0.1:1', '--token', token];

async function scratch(agents?: string[]) {
  const cluster = await localCluster(agents);
  const system = scratchSystem(cluster);
  const roost = (...args: string[]) => cluster.cli(...args, '--root', system.root);
  const succeeds = async (...args: string[]) => {
    const run = await roost(...args);
    expect(run.code, run.output).toBe(0);
    return run;
  };
  return { cluster, system, roost, succeeds };
}

test.skipIf(!analyze).each([
  { kind: 'a server', role: 'server', flags: [], worstExposure: 20 },
  { kind: 'an agent', role: 'agent', flags: join, worstExposure: 50 },
  { kind: 'an agent with no sandbox', role: 'agent', flags: [...join, '--allow', 'host_updates'], worstExposure: 100 },
])(
  'systemd accepts the unit of $kind, and reads every word as it was typed',
  async ({ role, flags, worstExposure }) => {
    const { cluster, succeeds } = await scratch();
    const odd = `50%n of "it's" \\n ; ü`;
    const { stdout } = await succeeds(
      'install',
      role,
      '--print',
      '--name',
      `${odd} $HOME \${X}`,
      '--data-dir',
      `/srv/${odd}`,
      ...flags,
    );
    // A Node that would be copied is not there yet, and systemd looks for it.
    const file = cluster.write('roost.service', stdout.replace(/^ExecStart=\S+/m, `ExecStart=${process.execPath}`));
    const check = (args: string[], env = {}) =>
      spawnSync(analyze, [...args, `./${file}`], {
        cwd: cluster.folder,
        encoding: 'utf8',
        env: { ...process.env, ...env },
      });

    expect(check(['verify'])).toMatchObject({ status: 0, stderr: expect.not.stringContaining('roost') });
    const parsed = check(['verify'], { SYSTEMD_LOG_LEVEL: 'debug' }).stdout;
    const line = new RegExp(`Command Line: (${process.execPath} .*)`).exec(parsed)[1];
    const words = spawnSync('sh', ['-c', `printf '%s\\n' ${line}`], { encoding: 'utf8' }).stdout.split('\n');
    // systemd turns $$ into $ only when it starts the command.
    expect(words).toEqual(expect.arrayContaining([`--name=${odd} $$HOME $\${X}`, `--data-dir=/srv/${odd}`]));
    expect(parsed).toContain(`RequiresMountsFor: /srv/${odd}`);
    if (worstExposure < 100) expect(parsed).toMatch(/ReadWritePaths: -?\/srv\/50%n of "it's" \\n ; ü/);
    expect(check(['security', '--offline=true', `--threshold=${worstExposure}`]).status).toBe(0);
  },
);

test('an installed agent joins, keeps its task through an upgrade, and leaves only its data when uninstalled', async () => {
  const { cluster, system, roost, succeeds } = await scratch([]);
  const secret = cluster.serverFile('agent.token');
  const flags = ['--name', 'pi', '--routing', 'off', '--allow', 'raw_exec'];
  await succeeds('install', 'agent', '--server', cluster.url, '--token', secret, ...flags);
  expect(system.files().filter((file) => !file.includes('.wants') && system.read(file).includes(secret))).toEqual([
    '/etc/roost/agent.env',
  ]);
  expect(statSync(system.at('/etc/roost/agent.env')).mode & 0o777).toBe(0o600);
  expect(system.unit('agent')).toMatch(/^Restart=always$.*^KillMode=process$/ms);
  expect(system.unit('agent')).not.toMatch(/^(Protect|NoNewPrivileges|SystemCallFilter)/m);
  expect(readlinkSync(system.at('/etc/systemd/system/multi-user.target.wants/roost-agent.service'))).toBe(
    '/etc/systemd/system/roost-agent.service',
  );

  const first = system.start('agent');
  await first.says('Connected to');
  expect((await cluster.cli('job', 'run', cluster.write('job.hcl', systemJob()))).code).toBe(0);
  const tasks = cluster.processes();
  expect(tasks).toHaveLength(1);

  const newer = path.join(cluster.folder, 'newer');
  cpSync(path.dirname(inject('roost')), newer, { recursive: true });
  appendFileSync(path.join(newer, 'roost.js'), '\n// newer\n');
  cluster.command = [process.execPath, path.join(newer, 'roost.js')];
  expect((await first.kill('SIGTERM')).code).toBe(0);
  await succeeds('install', 'agent', '--datacenter', 'dc1');
  const copies = readdirSync(system.at('/usr/local/lib/roost')).filter((name) => name.startsWith('roost-'));
  expect(copies.map((name) => system.read(`/usr/local/lib/roost/${name}/roost.js`).slice(-9))).toEqual(['// newer\n']);
  expect(system.read('/usr/local/bin/roost')).toContain(copies[0]);
  expect(system.unit('agent')).toContain('--allow=raw_exec --datacenter=dc1');
  expect(system.read('/etc/roost/agent.env')).toContain(secret);
  const second = system.start('agent');
  await second.says('Connected to');
  await second.kill('SIGTERM');

  expect((await roost('install', 'agent', '--token', token)).stderr).toContain('another cluster');
  await succeeds('uninstall');
  expect(cluster.processes()).toEqual(tasks);
  expect(system.files().filter((file) => !file.startsWith('/var/lib/roost/agent/'))).toEqual([]);
  expect(system.files()).toContain('/var/lib/roost/agent/identity.json');
});

test.each(fixturesOf('install'))('the service of %s is upgraded with its flags and token', async (fixture) => {
  const { system, succeeds } = await scratch();
  copyOf(fixture, 'root', system.root);
  const secrets = system.read('/etc/roost/agent.env');
  await succeeds('install', 'agent', '--name', 'pi');
  expect(system.unit('agent')).toContain('--server=https://server.invalid --meta=rack=r1 --name=pi');
  expect(system.read('/etc/roost/agent.env')).toContain(/roost1\.\S+/.exec(secrets)[0]);
  await succeeds('uninstall');
  expect(system.files().filter((file) => !file.startsWith('/var/lib/roost/'))).toEqual([]);
});

test('a refused token ends the agent with the code that its unit does not restart', async () => {
  const { cluster, system, succeeds } = await scratch([]);
  const wrong = cluster.serverFile('agent.token').replace(/\w+$/, 'c'.repeat(48));
  await succeeds('install', 'agent', '--server', cluster.url, '--token', wrong, '--routing', 'off');
  const { code } = await system.start('agent').done;
  expect(code).toBe(78);
  expect(system.unit('agent')).toContain(`\nRestartPreventExitStatus=${code}\n`);
});

test('an agent whose config has outgrown its sandbox says so, and a second install lifts it', async () => {
  const { system, succeeds } = await scratch();
  system.write('/etc/agent.hcl', 'datacenter = "edge"\n');
  await succeeds('install', 'agent', ...join, '--routing', 'off', '--config', '/etc/agent.hcl');
  expect(system.unit('agent')).toContain('ProtectSystem=full');
  system.write('/etc/agent.hcl', 'plugin "raw_exec" {\n config { enabled = true }\n}\n');
  await system.start('agent').says('sudo roost install agent');
  await succeeds('install', 'agent');
  expect(system.unit('agent')).not.toContain('ProtectSystem');
});

test.skipIf(!canAddUsers)(
  'an installed server gets a user, is linked where the CLI looks, and is purged only when told',
  async () => {
    const { system, roost, succeeds } = await scratch();
    system.write('/etc/server.hcl', 'data_dir = "/srv/roost"\n', 0o600);
    const flags = ['--config', '/etc/server.hcl', '--bind', '127.0.0.1', '--port', '0'];
    expect((await roost('install', 'server', ...flags)).stderr).toContain('"roost", who may not open');
    chmodSync(system.at('/etc/server.hcl'), 0o644);
    await succeeds('install', 'server', ...flags);
    expect(system.read('/etc/passwd')).toMatch(/^roost:/m);
    expect(readlinkSync(system.at('/var/lib/roost/server'))).toBe('/srv/roost');
    const server = system.start('server');
    await server.says('The server is at');
    await server.kill('SIGTERM');
    // The journal keeps what a unit prints.
    expect(server.output).not.toContain('roost1.');

    await succeeds('install', 'agent', ...join);
    await succeeds('uninstall', 'agent');
    expect((await roost('uninstall', '--purge')).stderr).toContain('Nothing was removed');
    expect(system.files()).toEqual(expect.arrayContaining(['/srv/roost/admin.token', '/usr/local/bin/roost']));
    await succeeds('uninstall', 'server', '--purge', '--yes');
    expect(system.files().filter((file) => /roost/.test(file))).toEqual([]);
    expect(existsSync(system.at('/srv/roost'))).toBe(false);
  },
);

test('bad input is refused with its cause, and nothing is written', async () => {
  const { system, roost } = await scratch();
  system.write('/srv/photos/cat.jpg', '');
  system.write('/etc/systemd/system/roost-agent.service', '[Service]\n');
  const before = system.files();
  const refusals: [string[], string][] = [
    [['install', 'agent'], 'needs --server and --token'],
    [['install', 'agent', '--server', '127.0.0.1:1', '--token', 'roost1.cut'], 'not a join token'],
    [['install', 'agent', ...join, '--allow', 'raw-exe'], 'raw_exec'],
    [['install', 'agent', ...join, '--name', 'a\nExecStartPre=/bin/false'], 'control character'],
    [['install', 'agent', ...join], 'not written by "roost install"'],
    [['install', 'server', '--data-dir', '/srv'], "not a Roost server's"],
    [['install', 'server', '--bind', 'everywhere'], 'not an IP address'],
    [['install', 'server', '--join', '127.0.0.1:1'], 'no token'],
    [['install', 'server', '--recover'], 'no flag --recover'],
    [['uninstall'], 'has put no server or agent'],
  ];
  for (const [args, cause] of refusals)
    expect(await roost(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  expect(system.files()).toEqual(before);
});

test("npm's own roost command is neither replaced nor removed", async () => {
  const { system, succeeds } = await scratch();
  system.write('/usr/local/bin/roost', '#!/usr/bin/env node\n');
  await succeeds('install', 'agent', ...join);
  await succeeds('uninstall');
  expect(system.read('/usr/local/bin/roost')).toBe('#!/usr/bin/env node\n');
});
