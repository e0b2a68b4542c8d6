import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { localDisk } from '../disk.ts';
import { readCompose } from '../read-compose.ts';
import { defaultComposeFiles } from '../recognise.ts';

export function requestFor(cwd, options = {}) {
  const files = defaultComposeFiles(cwd, localDisk).map((file) => ({
    file: path.basename(file),
    text: readFileSync(file, 'utf8'),
  }));
  return { files, cwd, environment: { HOME: '/home/me' }, disk: localDisk, ...options };
}

/** A project called "shop" in a folder of its own. */
export function projectOf(compose, others = {}) {
  const parent = mkdtempSync(path.join(tmpdir(), 'compose-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const folder = path.join(parent, 'shop');
  const write = (files) => {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      writeFileSync(path.join(folder, name), content);
    }
  };
  write({ 'compose.yaml': compose, ...others });
  const read = (options) => viewOf(readCompose(requestFor(folder, options)));
  const refusal = (options) => {
    try {
      read(options);
    } catch (error) {
      return [error, ...error.others].map(lineOf).join('\n');
    }
    throw new Error('The project was accepted.');
  };
  return { folder, write, read, refusal };
}

export function viewOf(bundle) {
  const jobs = bundle.resources.flatMap((resource) => resource.job ?? []);
  const groups = Object.fromEntries(jobs.flatMap((job) => job.groups.map((group) => [group.name, group])));
  const task = (name) => groups[name].tasks[0];
  const said = bundle.notices.map(lineOf).join('\n');
  return { ...bundle, jobs, groups, task, config: (name) => task(name).config, said };
}

function lineOf({ place, message, hint }) {
  return `${place?.file}:${place?.line} ${message} ${hint ?? ''}`;
}
