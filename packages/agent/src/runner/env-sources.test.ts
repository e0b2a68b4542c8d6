import type { Assignment } from '@roost/shared/allocation';
import type { EnvSource, Task } from '@roost/shared/job';
import { expect, test } from 'vitest';
import { assignment, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

const password: EnvSource = { kind: 'item', name: 'PASSWORD', path: 'db', key: 'password', isOptional: false };
const stored = (items: Record<string, string>) => [{ path: 'db', items }];

async function launchOf(patch: Partial<Task>, rest: Pick<Assignment, 'variables' | 'frontends'> = {}) {
  const node = await fakeNode();
  const web = assignment({ tasks: [task({ expansion: 'references', ...patch })], ...rest });
  await node.desire([web]);
  return node.docker.get(web.id).launch;
}

test('sources apply in order, and only a written value is expanded', async () => {
  const envSources: EnvSource[] = [
    { kind: 'items', prefix: 'DB_', path: 'db', isOptional: false },
    { kind: 'items', prefix: '', path: 'absent', isOptional: true },
    { ...password, key: 'constructor', isOptional: true },
    { kind: 'runtime', name: 'NODE', value: '${node.unique.name}' },
    { kind: 'value', name: 'URL', value: '$(DB_user)@$(NODE)/$(LATER)' },
    { kind: 'value', name: 'LATER', value: '${NODE}' },
    { kind: 'value', name: 'DB_user', value: 'other' },
  ];
  const { env } = await launchOf({ envSources }, { variables: stored({ user: 'a$$(NODE)' }) });
  expect(env).toMatchObject({ URL: 'a$$(NODE)@pi-1/$(LATER)', LATER: '${NODE}', DB_user: 'other' });
  expect(env).not.toHaveProperty('PASSWORD');
});

test.each([
  ['$(A)$(A) $$(A) $$$(A)', 'xx $(A) $x'],
  ['${A} ${NOMAD_DC} $A $', '${A} ${NOMAD_DC} $A $'],
  ['$(date) $(toString) $() $$ $(A $$', '$(date) $(toString) $() $ $(A $'],
])('with references, %s becomes %s', async (written, expected) => {
  const config = { driver: 'docker', image: 'x', entrypoint: [written], command: written, args: [written] } as const;
  const launch = await launchOf({ config, envSources: [{ kind: 'value', name: 'A', value: 'x' }] });
  expect(launch.config).toMatchObject({ entrypoint: [expected], command: expected, args: [expected] });
});

test('a frontend gives the variables that a Kubernetes Service does', async () => {
  const ports = [
    { name: 'http-api', protocol: 'tcp', port: 80 },
    { name: 'dns', protocol: 'udp', port: 53 },
  ] as const;
  const frontends = [{ name: 'my-db', address: '10.0.0.9', ports }];
  expect((await launchOf({ envSources: [{ kind: 'frontends' }] }, { frontends })).env).toMatchObject({
    MY_DB_SERVICE_HOST: '10.0.0.9',
    MY_DB_SERVICE_PORT: '80',
    MY_DB_SERVICE_PORT_HTTP_API: '80',
    MY_DB_SERVICE_PORT_DNS: '53',
    MY_DB_PORT: 'tcp://10.0.0.9:80',
    MY_DB_PORT_53_UDP: 'udp://10.0.0.9:53',
    MY_DB_PORT_53_UDP_PROTO: 'udp',
    MY_DB_PORT_53_UDP_PORT: '53',
    MY_DB_PORT_53_UDP_ADDR: '10.0.0.9',
  });
});

test('a missing variable or key is waited for, and a later change or loss restarts nothing', async () => {
  const node = await fakeNode();
  const web = assignment({ tasks: [task({ envSources: [password] })] });
  await node.desire([web]);
  const reason = expect.stringMatching(/variable "db".*roost var put db password=VALUE/);
  expect(node.report(web)).toMatchObject({ phase: 'preparing', reason });
  await node.desire([{ ...web, variables: stored({}) }]);
  expect(node.report(web)?.reason).toContain('the key "password" in the variable "db"');

  for (const variables of [stored({ password: 'first' }), stored({ password: 'second' }), []]) {
    await node.desire([{ ...web, variables }]);
    expect(node.report(web)).toMatchObject({ isPassing: true, reason: undefined });
  }
  expect(node.docker.get(web.id)).toMatchObject({ starts: 1, launch: { env: { PASSWORD: 'first' } } });
});

test("a value stays out of a driver's complaint", async () => {
  const node = await fakeNode();
  const web = assignment({ tasks: [task({ envSources: [password] })], variables: stored({ password: 'hunter2' }) });
  node.docker.startError = new Error('exec: "hunter2": not found');
  await node.desire([web]);
  expect(node.report(web)?.reason).toContain('exec: "***": not found');
  expect(JSON.stringify(node.sent)).not.toContain('hunter2');
});
