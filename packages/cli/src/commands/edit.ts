import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import type { WireChangeResponse, WireSource } from '@roost/shared/wire/rollout';
import { type Api, connect } from '../client/api.ts';
import { jobArguments, jobRoute } from '../client/find.ts';
import { serverFlags } from '../client/target.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { checkJob } from '../job-file.ts';
import { changeCauseFlags, changeCauseOf } from '../kubectl/flags.ts';
import { findNamedJob, type NamedJob, reportChange } from '../kubectl/jobs.ts';
import { type Input, readInput } from '../read-input.ts';
import { inform } from '../terminal/output.ts';
import { reportError, reportNotices } from '../terminal/problems.ts';

const editorVariables = ['ROOST_EDITOR', 'KUBE_EDITOR', 'VISUAL', 'EDITOR'];
const extensions: Readonly<Record<string, string>> = { kubernetes: 'yaml', hcl2: 'nomad.hcl', json: 'json' };

export const command = defineCommand({
  summary: 'Change a job in your editor',
  details: `It opens the job's manifest or job file, or else its JSON, in the first of ${editorVariables.join(', ')} and vi.`,
  args: '<resource...>',
  flags: { ...changeCauseFlags, ...serverFlags },
  examples: ['roost edit deployment/web', 'roost edit -n shop web'],
  async run(flags, ...words): Promise<number> {
    const api = await connect(flags);
    const job = await findNamedJob(api, words);
    const source = await api.get<WireSource>(jobRoute(job, '/source'));
    if (source.Format === 'compose') {
      throw new RoostError('invalid', `${job.label} is a Compose project, which needs the files around its own.`, {
        hint: 'Edit its Compose file, and then: roost apply -f compose.yaml',
      });
    }
    const folder = await mkdtemp(path.join(os.tmpdir(), 'roost-edit-'));
    const file = path.join(folder, `${job.ID.replace(/[^\w.-]/g, '_').slice(0, 100)}.${extensions[source.Format]}`);
    await writeFile(file, source.Source, { mode: 0o600 });
    try {
      await runEditor(file);
      const edited = await readInput(file);
      if (edited.text.trim() === '' || isSameText(edited.text, source.Source))
        inform(['Edit cancelled, no changes made.']);
      else reportChange(job, 'edited', await save(api, { job, source, edited, changeCause: changeCauseOf(flags) }));
    } catch (error) {
      reportError(error);
      inform([`Your edits are kept in ${file}`]);
      return exitCodes.failed;
    }
    await rm(folder, { recursive: true, force: true });
    return exitCodes.ok;
  },
});

/** Through the shell, since the variable may hold flags, as in `code --wait`. */
async function runEditor(file: string): Promise<void> {
  const editor = editorVariables.map((name) => process.env[name]).find(Boolean) ?? 'vi';
  const [code, signal] = await once(
    spawn('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit' }),
    'exit',
  );
  if (code === 0) return;
  throw new RoostError('invalid', `The editor ${JSON.stringify(editor)} ended with ${signal ?? `exit code ${code}`}.`, {
    hint: 'Nothing was changed. To use another editor, set ROOST_EDITOR.',
  });
}

/** An editor may change line ends just by saving. */
function isSameText(a: string, b: string): boolean {
  return a.replaceAll('\r\n', '\n').trim() === b.replaceAll('\r\n', '\n').trim();
}

interface Edit {
  readonly job: NamedJob;
  readonly source: WireSource;
  readonly edited: Input;
  readonly changeCause: string | undefined;
}

async function save(api: Api, edit: Edit): Promise<WireChangeResponse> {
  const { job, source, changeCause } = edit;
  const isManifest = source.Format === 'kubernetes';
  const content = isManifest ? await manifestRequest(edit) : await jobFileRequest(edit);
  const request = { ...content, JobModifyIndex: source.JobModifyIndex, ChangeCause: changeCause };
  return api.put<WireChangeResponse>(jobRoute(job, isManifest ? '/manifest' : ''), request).catch((cause) => {
    if (!(cause instanceof RoostError) || !cause.message.startsWith('Enforcing job modify index')) throw cause;
    throw new RoostError('conflict', `${job.label} was changed while you edited it, so your edits were not applied.`, {
      hint: `Make them again on what it is now: roost edit ${jobArguments(job)}`,
      cause,
    });
  });
}

/** Reads it here first, where problems can be shown with their lines. */
async function manifestRequest({ job, edited }: Edit): Promise<object> {
  const { readManifests } = await import('@roost/jobspec/kubernetes/read-manifests');
  readManifests([edited], { namespace: job.Namespace });
  return { Source: edited.text };
}

async function jobFileRequest({ job, source, edited }: Edit): Promise<object> {
  const { readJobFile } = await import('@roost/jobspec/nomad/file/read-job-file');
  const { Format, VariableFlags, Variables } = source;
  const file = readJobFile({
    ...edited,
    variableFlags: VariableFlags,
    variableFiles: Variables ? [{ file: 'the stored variables', text: Variables }] : [],
    // The edit may have removed a variable that still has a stored value.
    isStrict: false,
    files: { baseDir: process.cwd() },
  });
  reportNotices(file.notices);
  const named = await checkJob(file, { namespace: job.Namespace });
  if (named.ID !== job.ID || named.Namespace !== job.Namespace) {
    throw new RoostError('invalid', "An edit cannot change a job's id or its namespace.", {
      hint: 'To start it as another job: roost job run FILE',
    });
  }
  return { Job: file.job, EnforceIndex: true, Submission: { Source: edited.text, Format, VariableFlags, Variables } };
}
