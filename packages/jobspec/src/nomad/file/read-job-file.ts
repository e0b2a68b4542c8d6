import type { JsonObject, JsonPath } from '@roost/shared/data';
import type { Notice, Place } from '@roost/shared/errors';
import type { JobSource } from '@roost/shared/job';
import { createLibrary, type FileAccess } from '../../hcl/functions/library.ts';
import { placeOf } from '../../hcl/place.ts';
import { Budget } from '../../hcl/scope.ts';
import { sourceOf } from '../../hcl/source.ts';
import { quotingNone } from '../../hide-in-job.ts';
import type { Reading } from './draft.ts';
import { Findings } from './findings.ts';
import { type HclJob, readHclJob } from './hcl-job.ts';
import { readJsonJob } from './json-job.ts';
import { looksLikeJson } from './json-syntax.ts';
import { Places } from './places.ts';
import type { VariableInputs } from './variable-values.ts';

export interface JobFileInput extends VariableInputs {
  /** Names the file in messages. */
  readonly file: string;
  readonly text: string;
  /** Told from the text when absent. */
  readonly format?: JobSource['format'];
  /** What `file()` and its kin may read. Absent on the server. */
  readonly files?: FileAccess;
}

export interface JobFile {
  /** Nomad's JSON, without the {"Job": ...} around it. */
  readonly job: JsonObject;
  /** Parts of the file that have no effect. */
  readonly notices: Notice[];
  readonly source: JobSource;
  /** The nearest spot in the file around what is at this path of `job`. */
  placeOf(path: JsonPath): Place | undefined;
}

/** Reads a job file, in HCL or in Nomad's JSON form, as the job that `nomad job run -output` prints for it. */
export function readJobFile(input: JobFileInput): JobFile {
  const secrets = { marked: new Set<string>(), named: new Set<string>() };
  return quotingNone(
    () => [...secrets.marked, ...secrets.named],
    () => read({ ...input, secrets }),
    // Until the file has parsed, nothing tells which of its lines, or a variable file's, holds such a value.
    { quotesNoLine: /\bsensitive[ \t]*=/.test(input.text) },
  );
}

function read(input: JobFileInput): JobFile {
  const reading: Reading = { findings: new Findings(), places: new Places(), budget: new Budget() };
  const format = input.format ?? (looksLikeJson(input.text) ? 'json' : 'hcl2');
  const { job, fromEnv } =
    format === 'json' ? readJson(input, reading) : readHclJob(input, input, createLibrary(input.files), reading);
  reading.findings.throwErrors();

  // Nomad refuses the mark, so any job that it takes still reads the same here.
  const marked = [...(input.secrets?.marked ?? [])];
  if (marked.length > 0) Object.assign(job, { Sensitive: [...marked, ...[job.Sensitive ?? []].flat()] });

  const variables = (input.variableFiles ?? []).map(({ text }) => text).join('\n');
  return {
    job,
    notices: reading.findings.notices(),
    // With the environment's values among the flags, the source gives the same job on any machine.
    source: { format, text: input.text, variableFlags: { ...fromEnv, ...input.variableFlags }, variables },
    placeOf: (path) => {
      const range = reading.places.rangeOf(job, path);
      return range && placeOf(range);
    },
  };
}

function readJson({ file, text, variableFlags = {}, variableFiles = [] }: JobFileInput, reading: Reading): HclJob {
  if (Object.keys(variableFlags).length > 0 || variableFiles.length > 0) {
    reading.findings.notice(
      undefined,
      `${file} is JSON, which has no variables, so -var and -var-file have no effect.`,
    );
  }
  return { job: readJsonJob(sourceOf(text, file), reading), fromEnv: {} };
}
