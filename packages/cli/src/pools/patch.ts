import { messageOf, RoostError } from '@roost/shared/errors';
import type { WirePoolPatch } from '@roost/shared/wire/pool';

/** Reads a merge patch, and refuses by name each field that it would not act on. */
export function parsePoolPatch(text: string): WirePoolPatch {
  const { spec = {}, ...outside } = objectAt('The patch', parseJson(text));
  const { paused, maxUnavailable, ...inside } = objectAt('spec', spec);
  const others = [...Object.keys(outside), ...Object.keys(inside).map((key) => `spec.${key}`)];
  if (others.length > 0) {
    throw new RoostError('unsupported', `Roost cannot patch ${others.join(', ')}, so nothing was changed.`, {
      hint: "It patches spec.paused and spec.maxUnavailable. Change the rest in the pool's file, and then: roost apply -f FILE",
    });
  }
  // In a merge patch, null removes a field.
  const Paused = paused === null ? false : paused;
  const most = maxUnavailable === null ? 1 : maxUnavailable;
  if (Paused !== undefined && typeof Paused !== 'boolean')
    throw new RoostError('invalid', `spec.paused takes true or false, not ${JSON.stringify(paused)}.`);
  return { Action: 'patch', Paused, MaxUnavailable: typeof most === 'string' ? most : JSON.stringify(most) };
}

const hint = `Write it like this, with the quotes: --patch='{"spec":{"paused":false}}'`;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new RoostError('invalid', `The patch is not JSON: ${messageOf(cause)}.`, { hint, cause });
  }
}

function objectAt(name: string, value: unknown): Record<string, unknown> {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return { ...value };
  throw new RoostError('invalid', `${name} must be a JSON object.`, { hint });
}
