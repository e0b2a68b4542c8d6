import { expect, test } from 'vitest';
import { diffJobs } from './diff.ts';
import { busyChanges, sampleModel } from './testing/sample-job.ts';

/** One line for each field, with the objects that lead to it. */
function linesOf(diff, prefix = '') {
  const inner = [...diff.Objects, ...(diff.TaskGroups ?? []), ...(diff.Tasks ?? [])];
  return [
    ...diff.Fields.map((field) => `${field.Type} ${prefix}${field.Name}: ${field.Old} > ${field.New}`),
    ...inner.flatMap((object) => linesOf(object, `${prefix}${object.Name}/`)),
  ];
}

test('the same job has no difference', () => {
  const diff = diffJobs(sampleModel(busyChanges), sampleModel(busyChanges), { isContextual: true });
  expect(diff).toMatchObject({ Type: 'None', ID: 'demo', TaskGroups: [{ Type: 'None', Tasks: [{ Type: 'None' }] }] });
  expect(linesOf(diff)).toEqual([]);
});

test("changes are named as in Nomad's plan", () => {
  const before = sampleModel({ config: { args: ['x'] }, task: { Env: { A: '1', B: '' } } });
  const after = sampleModel({
    job: { Datacenters: ['a'], Update: { Canary: 30 } },
    config: { image: 'busybox:1.37', args: ['y', 'z'] },
    task: { Env: { A: '2' } },
  });
  const diff = diffJobs(before, after);
  expect(diff).toMatchObject({ Type: 'Edited', TaskGroups: [{ Type: 'Edited', Tasks: [{ Type: 'Edited' }] }] });
  expect(linesOf(diff)).toEqual([
    'Deleted Datacenters/Datacenters: * > ',
    'Added Datacenters/Datacenters:  > a',
    'Edited web/Update/Canary: 0 > 30',
    'Edited web/x/Env[A]: 1 > 2',
    'Deleted web/x/Env[B]:  > ',
    'Edited web/x/Config/args[0]: x > y',
    'Added web/x/Config/args[1]:  > z',
    'Edited web/x/Config/image: busybox:1.36 > busybox:1.37',
  ]);
});

test('a change to a kept field shows', () => {
  const diff = diffJobs(
    sampleModel({ job: { Update: { Stagger: 1e9 } } }),
    sampleModel({ job: { Update: { Stagger: 2e9 } } }),
  );
  expect(linesOf(diff)).toEqual(['Edited Update/Stagger: 1000000000 > 2000000000']);
});

test('a new job is added at every level, and a purged one deleted', () => {
  const levels = (Type) => ({ Type, TaskGroups: [{ Type, Tasks: [{ Type }] }] });
  expect(diffJobs(undefined, sampleModel())).toMatchObject(levels('Added'));
  expect(diffJobs(sampleModel(), undefined)).toMatchObject(levels('Deleted'));
});

test('a registry password shows only as having changed', () => {
  const [before, after] = ['hunter2', 'hunter3'].map((password) => sampleModel({ config: { auth: { password } } }));
  const lines = linesOf(diffJobs(before, after, { isContextual: true }));
  expect(lines).toContain('Edited web/x/Config/auth[0][password]: <redacted> > <redacted>');
  expect(lines).toContain('None web/x/Config/image: busybox:1.36 > busybox:1.36');
  expect(lines.join()).not.toContain('hunter');
});

test("changes to spreads and to Roost's own fields show, a new order included", () => {
  const sources = ['A', 'B'].map((Name) => ({ Kind: 'value', Name }));
  const version = (Percent, MaxSurge, EnvSources) =>
    sampleModel({
      job: { Type: 'service', Spreads: [{ Attribute: 'a', SpreadTarget: [{ Value: 'b', Percent }] }] },
      group: { Update: { MaxSurge } },
      task: { EnvSources },
    });
  expect(linesOf(diffJobs(version(50, 1, sources), version(70, '25%', sources.toReversed())))).toEqual([
    'Edited Spread/SpreadTarget/Percent: 50 > 70',
    'Edited web/Update/MaxSurge: 1 > 25%',
    'Edited web/x/EnvSource/Name: A > B',
    'Edited web/x/EnvSource/Name: B > A',
  ]);
});

test('secrets show only as having changed, wherever a job holds them', () => {
  const version = (secret) => {
    const Header = { Authorization: [secret], Cookie: [secret] };
    const check = { Name: 'up', Type: 'http', Path: `/?a=1&api_key=${secret}`, Header, Interval: 5e9, Timeout: 1e9 };
    return sampleModel({
      job: { Meta: { deployToken: secret } },
      group: { Services: [{ Name: 's', PortLabel: '80', Checks: [check] }] },
      config: { args: ['--password', secret, `--token=${secret}`, `PGPASSWORD='${secret} x' psql`] },
      task: {
        Env: { DB_PASS: secret, DB: `postgres://me:${secret}@db/x`, KEYBOARD: 'de', PAGE: 'http://a:80/@me' },
        EnvSources: [{ Kind: 'value', Name: 'SECRET_KEY', Value: secret }],
      },
    });
  };
  const lines = linesOf(diffJobs(version('hunter2'), version('hunter/@3'), { isContextual: true }));
  expect(lines).toEqual(
    expect.arrayContaining([
      'Edited Meta[deployToken]: <redacted> > <redacted>',
      'Edited web/Service/Check/Header[Cookie][0]: <redacted> > <redacted>',
      'Edited web/x/Env[DB]: postgres://<redacted>@db/x > postgres://<redacted>@db/x',
      'Edited web/x/EnvSource/Value: <redacted> > <redacted>',
      'None web/x/Env[KEYBOARD]: de > de',
      'None web/x/Env[PAGE]: http://a:80/@me > http://a:80/@me',
    ]),
  );
  expect([...lines, ...linesOf(diffJobs(undefined, version('hunter2')))].join()).not.toContain('hunter');
});
