import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { applyConfig } from '../../packages/cli/src/config/apply-config.ts';
import { readSpec } from '../../packages/cli/src/variables/spec.ts';
import { localCluster } from '../support/local-cluster.ts';
import { type Block, pages } from './pages.ts';

const blocks = pages.flatMap((page) => page.blocks);
const firstWordOf = ({ text }: Block) => /^[a-z_]+/m.exec(text)?.[0];
const hclThatStarts = (...words: string[]) =>
  blocks.filter((block) => block.language === 'hcl' && words.includes(firstWordOf(block)));

const task = (inside = '') => `task "main" {\ndriver = "docker"\nconfig {\nimage = "busybox:1.37"\n}\n${inside}\n}`;
const group = (inside: string, name = 'main') => `group "${name}" {\n${inside}\n}`;
const job = (inside: string) => `job "example" {\n${inside}\n}\n`;

/** By its first word, the job file that a block is a part of. */
const jobsAround: Record<string, (text: string) => string> = {
  job: (text) => text,
  variable: (text) => (/^job /m.test(text) ? text : text + job(task())),
  update: (text) => job(text + task()),
  parameterized: (text) => job(`type = "batch"\n${text}${task()}`),
  group: (text) => job(text + group(task(), 'db')),
  service: (text) => job(group(`network {\nport "http" {}\n}\n${text}${task()}`)),
  dynamic: (text) => job(group(`network {\n${text}}\n${task()}`)),
  template: (text) => job(task(text)),
};
const poolsAround: Record<string, (text: string) => string> = {
  node_pool: (text) => text,
  host_config: (text) => text,
  node_selector: (text) => `node_pool "example" {\n${text}}\n`,
};
const roles = { server: 'server', autopilot: 'server', client: 'agent', data_dir: 'agent', plugin: 'agent' } as const;

test('every block is of a kind that is checked, or is plain text', () => {
  const known = [...Object.keys({ ...jobsAround, ...poolsAround, ...roles }), 'path'];
  const isKnown = (block: Block) =>
    block.language === 'hcl'
      ? known.includes(firstWordOf(block))
      : ['sh', 'console', 'yaml', 'json', 'text'].includes(block.language);
  expect(blocks.filter((block) => !isKnown(block)).map(({ place }) => place)).toEqual([]);
});

test('every job file, and every part of one, runs with no notice', async () => {
  const cluster = await localCluster();
  cluster.write('nginx.conf', '');
  const files = hclThatStarts(...Object.keys(jobsAround)).map((block) =>
    cluster.write(`${block.place.replace(/\W/g, '-')}.hcl`, jobsAround[firstWordOf(block)](block.text)),
  );
  const { code, output } = await cluster.cli('job', 'validate', ...files);
  expect({ code, output }).toEqual({ code: 0, output: expect.not.stringMatching(/notice|Needs values/i) });
});

test.each(hclThatStarts(...Object.keys(poolsAround)))('the pools at $place can be applied', async (block) => {
  const cluster = await localCluster();
  const file = cluster.write('hosts.hcl', poolsAround[firstWordOf(block)](block.text));
  expect(await cluster.cli('apply', '--dry-run', '-f', file)).toMatchObject({ code: 0, stderr: '' });
});

// That setting is for Nomad's own configuration.
const configs = hclThatStarts(...Object.keys(roles)).filter(({ text }) => !text.includes('dangling_containers'));

test.each(configs)('every setting of the config at $place has an effect', (block) => {
  const text = block.text.replace('"…"', '"sixteen characters or more"');
  expect(applyConfig([{ file: 'config.hcl', text }], roles[firstWordOf(block)]).notices).toEqual([]);
});

test.each(hclThatStarts('path'))('the variable at $place can be read', ({ text }) => {
  expect(readSpec({ file: 'variable.hcl', text }, 'hcl')).toMatchObject({ path: /"(.*)"/.exec(text)[1] });
});

test('every block of YAML or JSON parses', () => {
  const parsers = { yaml: parseYaml, json: JSON.parse };
  for (const { language, text, place } of blocks.filter(({ language }) => language in parsers))
    expect(parsers[language](text), place).toBeTypeOf('object');
});
