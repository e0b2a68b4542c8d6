import { expect, inject, test } from 'vitest';
import { runCapped } from '../support/capped.ts';

const task = 'group "g" {\n  task "t" {\n    driver = "docker"\n    config { image = "x" }\n  }\n}';
const job = `variable "v" {}\njob "j" {\n  meta { a = var.v }\n${task}\n}\n`;
const composeWith = (rest: string) => `services:\n  web:\n    image: x\n    ${rest}\n`;
const container = '{name: a, image: x, args: ["Café"]}';

/** Each file holds "Café", which must come out. */
const formats: Record<string, { args: string; file: string; text: string; others?: Record<string, string> }> = {
  'an HCL job': {
    args: 'job run -output a.hcl',
    file: 'a.hcl',
    text: `# A job\njob "j" {\n  meta {\n    a = trimspace(<<EOF\nCafé\nEOF\n    )\n  }\n${task}\n}\n`,
  },
  'a JSON job': {
    args: 'job run -output a.json',
    file: 'a.json',
    text: '{\n  "ID": "j",\n  "Meta": {"a": "Café"},\n  "TaskGroups": [{"Name": "g", "Tasks": [{"Name": "t", "Driver": "docker", "Config": {"image": "x"}}]}]\n}\n',
  },
  'a variable file': {
    args: 'job run -output -var-file v.hcl a.hcl',
    file: 'v.hcl',
    text: '# Values\nv = "Café"\n',
    others: { 'a.hcl': job },
  },
  'a manifest': {
    args: 'convert a.yaml',
    file: 'a.yaml',
    text: `apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: a\nspec:\n  template:\n    spec:\n      restartPolicy: Never\n      containers: [${container}]\n`,
  },
  'a Compose file': { args: 'convert a.yaml', file: 'a.yaml', text: composeWith('environment:\n      A: Café') },
  'a .env': {
    args: 'convert a.yaml',
    file: '.env',
    text: '# Values\nA=Café\n',
    others: { 'a.yaml': composeWith('environment: {A: $A}') },
  },
  'an env_file': {
    args: 'convert a.yaml',
    file: 'e',
    text: '# Values\nA="Café"\n',
    others: { 'a.yaml': composeWith('env_file: e') },
  },
};

const windows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
const savings: Record<string, (text: string, file: string) => string | Buffer> = {
  clean: (text) => text,
  'a byte order mark and CRLF': windows,
  'CR alone': (text) => text.replaceAll('\n', '\r'),
  "PowerShell's UTF-16": (text) => Buffer.from(windows(text), 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(windows(text), 'utf16le').swap16(),
  'no final newline': (text) => text.trimEnd(),
  'trailing blanks': (text) => `${text.replaceAll('\n', ' \t\n')}\n\n`,
  tabs: (text, file) => (file.endsWith('.yaml') ? text.replaceAll(': ', ':\t') : text.replaceAll('  ', '\t')),
};

const caps = { heapMiB: 256, cpuSeconds: 25 };

test.for(Object.entries(formats))('%s reads the same however it was saved', ([, { args, file, text, others }]) => {
  const contents = [...Object.values(savings).map((save) => save(text, file)), Buffer.from(text, 'latin1')];
  const calls = contents.map((content) => ({ args: args.split(' '), files: { ...others, [file]: content } }));
  const results = runCapped(inject('roost'), calls, caps);
  expect(results[0]).toMatchObject({ code: 0, stdout: expect.stringContaining('"Café"') });
  for (const [index, name] of Object.keys(savings).entries()) {
    expect.soft(results[index], name).toMatchObject({ code: 0, stdout: results[0].stdout });
  }
  expect(results.at(-1)).toMatchObject({ code: 1, stderr: expect.stringContaining('Save the file as UTF-8') });
});

test('what comes along from a web page is named', () => {
  const texts = ['job “j” {}', '{“ID”: 1}', '```hcl\njob "j" {}\n```', 'job\u00a0"j" {}'];
  const calls = texts.map((text) => ({ args: ['job', 'validate', 'a'], files: { a: text } }));
  const hints = ['straight double quotes', 'straight double quotes', 'Remove the lines with ```', 'invisible'];
  expect(runCapped(inject('roost'), calls, caps)).toMatchObject(
    hints.map((hint) => ({ code: 1, stderr: expect.stringContaining(hint) })),
  );
});
