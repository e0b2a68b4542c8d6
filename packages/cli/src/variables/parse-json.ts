import { sourceOf } from '@roost/jobspec/hcl/source';
import { RoostError } from '@roost/shared/errors';
import type { Input } from '../read-input.ts';

/** Node's own message quotes the text, which holds secrets. */
export function parseSecretJson(input: Input, hint: string): unknown {
  const { text } = sourceOf(input.text, input.file);
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(String(error))?.[1];
    const where = position ? `, at line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new RoostError('invalid', `${input.file} is ${text.trim() ? `not valid JSON${where}` : 'empty'}.`, { hint });
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
