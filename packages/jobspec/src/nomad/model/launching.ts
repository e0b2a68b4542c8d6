import { isBase64 } from '@roost/shared/go-text';
import { isBatch, type Job, type JobType, type Parameterized, type Periodic } from '@roost/shared/job';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { faultOfCron, isTimeZone } from './cron.ts';
import { limits } from './limits.ts';

type Launching = Pick<Job, 'periodic' | 'parameterized' | 'parentId' | 'payloadBase64' | 'idempotencyToken'>;

/** What makes a job the pattern for others, or one that was launched from a pattern. */
export function readLaunching(job: Block, type: JobType): Launching {
  const periodic = patternBlock(job, 'Periodic', type);
  const parameterized = patternBlock(job, 'ParameterizedJob', type);
  // Nomad leaves the pattern's block on a dispatched job, and tells the two apart by this flag.
  const isDispatched = job.flag('Dispatched');
  return {
    periodic: periodic && readPeriodic(periodic),
    parameterized: parameterized && !isDispatched ? readParameterized(parameterized) : undefined,
    parentId: job.text('ParentID'),
    payloadBase64: readPayload(job),
    idempotencyToken: job.text('DispatchIdempotencyToken'),
  };
}

function patternBlock(job: Block, key: string, type: JobType): Block | undefined {
  const block = job.optionalBlock(key);
  if (block && !isBatch(type))
    job.invalid(key, `is not allowed in a ${type} job.`, 'Set type = "batch" or "sysbatch".');
  return block;
}

function readPeriodic(block: Block): Periodic {
  const cron = block.text('Spec');
  const crons = block.texts('Specs', limits.crons);
  const periodic = {
    isEnabled: block.flag('Enabled') ?? true,
    crons: cron === undefined ? crons : [cron],
    timeZone: block.text('TimeZone') ?? 'UTC',
    prohibitsOverlap: block.flag('ProhibitOverlap') ?? false,
  };
  if (cron !== undefined && crons.length > 0) block.invalid('Spec', 'cannot go with crons.', 'List them all in crons.');
  if (periodic.isEnabled && periodic.crons.length === 0)
    block.invalid('Specs', 'is missing.', 'Give a schedule, such as crons = ["@daily"].');
  for (const expression of periodic.crons) checkCron(block, cron === undefined ? 'Specs' : 'Spec', expression);
  if (!isTimeZone(periodic.timeZone))
    block.invalid('TimeZone', `${quote(periodic.timeZone)} is not known.`, 'Use a name such as "Europe/Berlin".');
  block.oneOf('SpecType', ['cron']);
  block.finish();
  return periodic;
}

function checkCron(block: Block, key: string, expression: string): void {
  const fault = expression.length > limits.patternLength ? 'it is too long' : faultOfCron(expression);
  if (fault === undefined) return;
  const hint = 'Write "MINUTE HOUR DAY MONTH WEEKDAY", as in "30 4 * * 1-5", or a name such as "@daily".';
  block.invalid(key, `cannot hold ${quote(expression)}: ${fault.replace(/\.$/, '')}.`, hint);
}

function readParameterized(block: Block): Parameterized {
  const payload = block.oneOf('Payload', ['optional', 'required', 'forbidden']) ?? 'optional';
  const requiredMeta = block.texts('MetaRequired');
  const optionalMeta = block.texts('MetaOptional');
  const inBoth = optionalMeta.find((key) => requiredMeta.includes(key));
  if (inBoth !== undefined) block.invalid('MetaOptional', `cannot hold ${quote(inBoth)}, which is in meta_required.`);
  block.finish();
  return { payload, requiredMeta, optionalMeta };
}

function readPayload(job: Block): string | undefined {
  const payload = job.text('Payload');
  if (payload === undefined || isBase64(payload)) return payload;
  return job.expected('Payload', 'in base64');
}

export function readPayloadFile(task: Block): string | undefined {
  const block = task.block('DispatchPayload');
  const file = block.text('File');
  if (file?.split('/').includes('..')) block.invalid('File', `cannot hold "..": it lies in the task's local folder.`);
  block.finish();
  return file;
}
