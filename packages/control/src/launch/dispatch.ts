import { limits } from '@roost/jobspec/nomad/model/limits';
import { RoostError } from '@roost/shared/errors';
import type { Job, Parameterized } from '@roost/shared/job';
import { didYouMean } from '@roost/shared/suggest';
import { maxPayloadBytes } from '@roost/shared/wire/operations';
import { shellWord, shortId, someOf } from '@roost/shared/words';
import type { Context } from '../rollout/decision.ts';

export interface Dispatch {
  readonly payload: Buffer;
  readonly meta: Readonly<Record<string, string>>;
  /** A second dispatch with the same token makes no second job, for as long as the first is kept. */
  readonly idempotencyToken?: string;
  /** Goes into the new job's id, to tell it from the others. */
  readonly idPrefix?: string;
  readonly priority?: number;
}

const maxMetaBytes = 64 * 1024;

/** The job that a dispatch asks for. No error quotes the payload or a meta value: they may be secrets. */
export function dispatchedChild(pattern: Job, dispatch: Dispatch, context: Context): Job {
  const { parameterized } = pattern;
  const problem = parameterized
    ? (payloadProblem(parameterized, dispatch) ?? metaProblem(parameterized, dispatch) ?? namingProblem(dispatch))
    : { why: 'it is not a parameterized job', hint: 'Give it a parameterized block, and run it again.' };
  if (problem) {
    const { why, hint, code = 'invalid' }: Problem = problem;
    throw new RoostError(code, `Cannot dispatch ${JSON.stringify(pattern.id)}: ${why}.`, { hint });
  }
  const { payload, meta, idempotencyToken, idPrefix, priority = pattern.priority } = dispatch;
  const parts = [idPrefix, String(Math.floor(context.nowMs / 1000)), shortId(context.newId())];
  const id = `${pattern.id}/dispatch-${parts.filter(Boolean).join('-')}`;
  return {
    ...pattern,
    id,
    name: id,
    parentId: pattern.id,
    parameterized: undefined,
    priority,
    meta: { ...pattern.meta, ...meta },
    payloadBase64: payload.length > 0 ? payload.toString('base64') : undefined,
    idempotencyToken,
  };
}

interface Problem {
  readonly why: string;
  readonly hint: string;
  readonly code?: 'invalid' | 'too-large';
}

function payloadProblem({ payload: rule }: Parameterized, { payload }: Dispatch): Problem | undefined {
  if (rule === 'required' && payload.length === 0) {
    return { why: 'it requires a payload', hint: 'Name a file after the job, or "-" for standard input.' };
  }
  if (rule === 'forbidden' && payload.length > 0) {
    return { why: 'it forbids a payload', hint: 'Send none, or set payload = "optional" in its parameterized block.' };
  }
  if (payload.length <= maxPayloadBytes) return undefined;
  const why = `the payload is over the limit of ${maxPayloadBytes / 1024} KiB`;
  return { why, hint: 'Store the data elsewhere, and send its address.', code: 'too-large' };
}

function metaProblem({ requiredMeta, optionalMeta }: Parameterized, { meta }: Dispatch): Problem | undefined {
  if (Buffer.byteLength(JSON.stringify(meta)) > maxMetaBytes) {
    const why = `the meta is over the limit of ${maxMetaBytes / 1024} KiB`;
    return { why, hint: 'Store the data elsewhere, and send its address.', code: 'too-large' };
  }
  const allowed = new Set([...requiredMeta, ...optionalMeta]);
  const unknown = Object.keys(meta).filter((key) => !allowed.has(key));
  if (unknown[0] !== undefined) {
    const takes = allowed.size > 0 ? `It takes ${listOf([...allowed])}.` : 'Its parameterized block lists none.';
    return { why: `it takes no meta named ${listOf(unknown)}`, hint: didYouMean(unknown[0], allowed) ?? takes };
  }
  const missing = requiredMeta.filter((key) => !Object.hasOwn(meta, key));
  if (missing.length > 0) {
    const flags = missing.map((key) => `-meta ${shellWord(`${key}=VALUE`)}`);
    return { why: `it requires the meta ${listOf(missing)}`, hint: `Add ${flags.join(' ')}` };
  }
  const withNul = Object.entries(meta).flatMap(([key, value]) => (value.includes('\0') ? [key] : []));
  if (withNul.length === 0) return undefined;
  return { why: `the meta ${listOf(withNul)} holds a NUL character`, hint: 'Send binary data as the payload.' };
}

function namingProblem({ idPrefix = '', idempotencyToken = '' }: Dispatch): Problem | undefined {
  if (!/^[\w.-]{0,64}$/.test(idPrefix)) {
    return { why: 'the id prefix does not suit a job id', hint: 'Use up to 64 letters, digits, "-", "_" and ".".' };
  }
  if (Buffer.byteLength(idempotencyToken) <= limits.nameLength) return undefined;
  return { why: `the idempotency token is over ${limits.nameLength} bytes long`, hint: 'Send a hash of it.' };
}

function listOf(keys: readonly string[]): string {
  const quoted = keys.map((key) => JSON.stringify(key.slice(0, 64)));
  return someOf(quoted, 10);
}
