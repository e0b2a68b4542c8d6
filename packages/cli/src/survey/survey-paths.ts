import { readdir } from 'node:fs/promises';
import path from 'node:path';
import type { JobFileInput } from '@roost/jobspec/nomad/file/read-job-file';
import {
  joinSurveys,
  type Survey,
  type SurveyedFile,
  surveyFile,
  unreadableFile,
} from '@roost/jobspec/nomad/survey/survey';
import { messageOf, RoostError } from '@roost/shared/errors';
import { isFolder, readInput, refuseIfSpecial } from '../read-input.ts';

export interface PathSurvey extends Survey {
  /** Files in a folder that are named like job files, and were left out. */
  readonly skipped: readonly { readonly file: string; readonly reason: 'no-job' | 'copy' }[];
}

type Shared = Pick<JobFileInput, 'variableFlags' | 'variableFiles' | 'env'>;

export const maxEntries = 50_000;
const jobEnding = /(\.nomad|\.job)?\.(nomad|hcl|job|json)$/i;

/** A file that is named counts as a job whatever it holds. A folder is searched with all its subfolders. */
export async function surveyPaths(paths: readonly string[], shared: Shared, namespace?: string): Promise<PathSurvey> {
  const surveyed: SurveyedFile[] = [];
  const skipped: PathSurvey['skipped'][number][] = [];
  const visit = async (file: string, isNamed: boolean): Promise<void> => {
    try {
      if (!isNamed) await refuseIfSpecial(file);
      const input = await readInput(file);
      const files = { baseDir: path.resolve(path.dirname(file)), workDir: process.cwd() };
      if (isNamed || mayHoldJob(input.text)) surveyed.push(surveyFile({ ...shared, ...input, files }, namespace));
      else skipped.push({ file, reason: 'no-job' });
    } catch (error) {
      surveyed.push(unreadableFile(file, error));
    }
  };
  for (const given of new Set(paths)) {
    const isNamed = !(await isFolder(given));
    const files = isNamed ? [given] : await filesUnder(given);
    const hclStems = new Set(files.filter((file) => !isJson(file)).map(stemOf));
    for (const file of files) {
      if (isJson(file) && hclStems.has(stemOf(file))) skipped.push({ file, reason: 'copy' });
      else await visit(file, isNamed);
    }
  }
  if (surveyed.length === 0) {
    throw new RoostError('invalid', `There is no job file in ${paths.join(', ')}.`, {
      hint: 'A folder is searched for files that end in .nomad, .hcl, .job or .json.',
    });
  }
  return { ...joinSurveys(surveyed), skipped };
}

/** Hidden folders and links to folders are not entered. */
async function filesUnder(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [root];
  let seen = 0;
  for (const folder of folders) {
    const entries = await readdir(folder, { withFileTypes: true }).catch((cause: unknown) => {
      throw new RoostError('invalid', `Cannot read ${folder}: ${messageOf(cause)}.`, { cause });
    });
    seen += entries.length;
    if (seen > maxEntries) {
      const hint = 'Name the folder that holds the jobs.';
      throw new RoostError('too-large', `${root} holds more than ${maxEntries} files.`, { hint });
    }
    for (const entry of entries.filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')) {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) folders.push(file);
      else if ((entry.isFile() || entry.isSymbolicLink()) && jobEnding.test(entry.name)) files.push(file);
    }
  }
  return files.sort();
}

function mayHoldJob(text: string): boolean {
  return /^[\uFEFF \t]*job[ \t]+["\w]|"TaskGroups"\s*:/im.test(text);
}

function isJson(file: string): boolean {
  return /\.json$/i.test(file);
}

function stemOf(file: string): string {
  return file.replace(jobEnding, '');
}
