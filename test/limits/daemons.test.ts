import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { localCluster } from '../support/local-cluster.ts';

const large = '(sprig_repeat 4000000 "<")';

const templates: [string, RegExp][] = [
  ['{{define "a"}}{{template "a"}}{{end}}{{template "a"}}', /300 levels/],
  ['{{range 9999999999}}{{end}}', /2000000 steps/],
  ['{{sprig_repeat 999999999 "a"}}', /4 MiB/],
  ['{{printf "%999999999d" 1}}', /up to 10000/],
  ['{{loop 999999999}}', /100000 elements/],
  [`{{split "" ${large}}}`, /100000 elements/],
  [`{{html ${large}}}`, /4 MiB/],
  [`{{toJSON ${large}}}`, /4 MiB/],
  [`{{range $n := 99}}{{scratch.Set (print $n) (toUpper ${large})}}{{end}}`, /16 MiB at once/],
  [`{{sprig_list ${'(loop 99999) '.repeat(99)}}}`, /16 MiB at once/],
  ['{{parseJSON (print "[" (sprig_repeat 1000000 "{},") "1]")}}', /50000 values/],
  ['{{parseYAML (print "[" (sprig_repeat 200000 "a,") "]")}}', /25000 tokens/],
  [
    `{{toTOML (sprig_dict (sprig_repeat 999999 "a") (sprig_chunk 1 (loop 1) | len | sprig_dict "a" | sprig_dict "b" | sprig_dict "c" | sprig_dict "d" | sprig_dict "e"))}}`,
    /4 MiB/,
  ],
  ['{{regexMatch (sprig_repeat 130 "(abcdefgh){1000}") ""}}', /20000 parts/],
];

test('an agent with a small heap refuses templates that run away, and lives', async () => {
  const cluster = await localCluster([]);
  const join = ['--server', cluster.url, '--token', cluster.serverFile('agent.token'), '--advertise', '127.0.0.1'];
  const agent = cluster.spawn(['agent', ...join, '--data-dir', cluster.dataDir('pi'), '--allow', 'raw_exec'], {
    env: { NODE_OPTIONS: '--max-old-space-size=64' },
  });
  execFileSync('prlimit', [`--pid=${agent.child.pid}`, `--cpu=${30 * Number(process.env.SLOWDOWN ?? 1)}`, '--core=0']);
  const TaskGroups = templates.map(([EmbeddedTmpl], index) => {
    const task = { Name: 't', Driver: 'raw_exec', Config: { command: 'true' }, Resources: { CPU: 1, MemoryMB: 10 } };
    return { Name: `g${index}`, Tasks: [{ ...task, Templates: [{ EmbeddedTmpl, DestPath: 'local/out' }] }] };
  });
  await cluster.api.put('/jobs', { Job: { ID: 'runaway', Type: 'batch', TaskGroups } });

  for (const [index, [text, expected]] of templates.entries()) {
    const said = async () => {
      const allocations = await cluster.api.get<any[]>('/job/runaway/allocations');
      const own = allocations.filter(({ TaskGroup }) => TaskGroup === `g${index}`);
      return JSON.stringify(own.map(({ TaskStates }) => TaskStates)) + agent.stderr.match(/FATAL.*/);
    };
    await expect.poll(said, { message: text }).toMatch(new RegExp(`local/out: line 1: .*${expected.source}`));
  }
  expect([agent.child.exitCode, agent.child.signalCode]).toEqual([null, null]);
});

test('a server answers others while it reads a costly file', async () => {
  const cluster = await localCluster([]);
  const JobHCL = `locals {\n  a = ${'[for a in range(1000) : '.repeat(3)}bcrypt("a", 12)]]]\n}\njob "a" {}`;
  let refusal: unknown;
  const reading = cluster.api.put('/jobs/parse', { JobHCL }).catch((error) => (refusal = error));
  const finished: string[] = [];
  // A server that read it on its own thread would answer a handful before it began, and none until it was done.
  while (!refusal && finished.length < 30) finished.push(await cluster.api.get('/status/leader'));
  await reading;
  expect(finished).toHaveLength(30);
  expect(refusal).toMatchObject({ code: 'too-large', message: expect.stringContaining('2000000 steps') });
});
