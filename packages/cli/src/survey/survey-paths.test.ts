import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { scratchFolder } from '@roost/control/testing/scratch-folder';
import { expect, test } from 'vitest';
import { render } from '../terminal/output.ts';
import { describeSurvey } from './describe-survey.ts';
import { surveyPaths } from './survey-paths.ts';

const job = (task, { driver = 'docker', group = '', top = '' } = {}) => `${top}
job "demo" {
  datacenters = ["home"]
  group "g" {
    ${group}
    task "t" {
      driver = "${driver}"
      config { image = "a" }
      ${task}
    }
  }
}`;
const template = (text) => `template {\ndestination = "a"\ndata = <<EOF\n${text}\nEOF\n}`;

function folderWith(files) {
  const folder = scratchFolder();
  mkdirSync(path.join(folder, 'sub'));
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(folder, name), text);
  return folder;
}

test('a folder gets a verdict for each job, and one list of what they need', async () => {
  const folder = folderWith({
    'a.nomad': job(
      template(
        '{{ service "db" }}{{ service "nas" }}{{ key "k" }}{{ nomadVar "shared" }}{{ nomadVar "nomad/jobs/demo" }}',
      ),
      { group: 'volume "v" { source = "tank" }' },
    ),
    'a.json': '{"Job": {"TaskGroups": []}}',
    'b.hcl': job('service { name = "db" }', { driver: 'podman' }),
    'c.hcl': job(template('{{ secret "a" }}'), { driver: 'qemu' }),
    'd.hcl': job('user = var.user', { top: 'variable "user" {}\nvariable "set" {}' }),
    'sub/e.hcl': 'job "broken" {',
    'sub/f.hcl': Buffer.from([0xff, 0x00, 0xc3]),
    'values.hcl': 'user = "me"',
  });
  const survey = await surveyPaths([folder], { variableFlags: { set: '1', typo: '1' } });
  expect(survey.files.map(({ verdict }) => verdict).join()).toBe(
    'runs,runs-with-notices,refused,needs-values,invalid,invalid',
  );
  expect(survey.files[2].lacks.map(({ place }) => place.line)).toEqual([7, 12]);
  expect(survey.needs.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    'datacenter home',
    'host-volume tank',
    'variable nomad/jobs/demo',
    'variable shared',
    'grant shared',
    'key k',
    'service nas',
    'hcl-variable user',
  ]);
  expect(survey.skipped.map(({ reason }) => reason)).toEqual(['copy', 'no-job']);
  const text = render(describeSurvey(survey, folder), {});
  expect(text).toMatch(/Refused \(1\)\n {2}c\.hcl\n {4}line 7: .*"qemu"\.\n {6}Use "raw_exec"/);
  expect(text).toContain('No file declares the variable "typo".\n6 job files: 1 ready,');
});

test('a folder without jobs is an error, and a file that is named is never left out', async () => {
  const folder = folderWith({ 'values.hcl': 'a = 1' });
  await expect(surveyPaths([folder], {})).rejects.toThrow('There is no job file in');
  const { files } = await surveyPaths([path.join(folder, 'values.hcl'), path.join(folder, 'gone.hcl')], {});
  expect(files.map(({ verdict }) => verdict)).toEqual(['invalid', 'invalid']);
});

const realJobs = process.env.NOMAD_JOBS ?? '../shared/jobs/nomad';

test.skipIf(!existsSync(realJobs))('each real job runs, or lacks Connect, CSI, Vault or a driver', async () => {
  const { files } = await surveyPaths([realJobs], {});
  expect(files.flatMap(({ mistakes }) => mistakes)).toEqual([]);
  const lacks = files.flatMap((file) => file.lacks);
  expect(lacks.filter(({ message, hint }) => !hint || !/Connect|CSI|Vault|the driver/.test(message))).toEqual([]);
});
