import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { jobFromNomad } from '../nomad/model/from-nomad.ts';
import { jobToNomad } from '../nomad/model/to-nomad.ts';
import { readCompose } from './read-compose.ts';
import { requestFor, viewOf } from './testing/projects.ts';

const { DOCKER_COMPOSE: program, COMPOSE_PROJECTS: more } = process.env;
if (!program) console.warn('Skipping the comparison with Docker Compose: DOCKER_COMPOSE does not name its program.');

const folders = [
  path.join(import.meta.dirname, 'fixtures/hard'),
  ...(more ? readdirSync(more).map((name) => path.join(more, name)) : []),
];

/** Compose's output has nothing left to fill in, merge or expand, so it must give the same jobs as the files do. */
test.skipIf(!program).each(folders)('%s is read as Docker Compose reads it', (folder) => {
  const request = requestFor(folder);
  const options = { cwd: folder, env: request.environment, encoding: 'utf8', stdio: 'pipe' };
  const printed = JSON.parse(execFileSync(program, ['config', '--format', 'json'], options), (key, value) => {
    if (key === 'source' && value.startsWith(`${folder}/`)) return `./${path.relative(folder, value)}`;
    return value;
  });
  const theirs = readCompose({ ...request, files: [{ file: 'printed.json', text: JSON.stringify(printed) }] });
  expect(comparable(readCompose(request))).toEqual(comparable(theirs));
});

test.each(folders)('the jobs of %s reach a server unchanged', (folder) => {
  const { jobs } = viewOf(readCompose(requestFor(folder)));
  expect(jobs.map((job) => jobFromNomad(jobToNomad(job)).job)).toEqual(jobs);
});

/** Compose sorts what has no order. */
function comparable(bundle) {
  const { groups, projectName } = viewOf(bundle);
  const inOrder = (key, value) => (key === 'extraHosts' ? value.toSorted() : key === 'rolloutKey' ? true : value);
  return { projectName, groups: JSON.parse(JSON.stringify(groups, inOrder)) };
}
