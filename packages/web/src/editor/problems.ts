import type { WireNotice } from '@roost/shared/wire/error';
import { asApiError } from '../data/api.ts';

/** Something that the server said about the text. Lines and columns count from 1. */
export interface Problem {
  readonly severity: 'error' | 'warning';
  readonly text: string;
  readonly place?: { readonly part: 'source' | 'variables'; readonly line: number; readonly column: number };
}

export const manifestName = 'input.yaml';

export function problemsIn(error: unknown): Problem[] {
  const { wire } = asApiError(error);
  return [wire, ...wire.Others].map((notice) => problemOf(notice, 'error'));
}

export function problemOf({ Message, Hint }: WireNotice, severity: Problem['severity']): Problem {
  const whole = Hint ? `${Message} ${Hint}` : Message;
  const [, file, line, column, text] = /^(input|variables)\.(?:hcl|yaml):(\d+):(\d+): (.*)$/s.exec(whole) ?? [];
  if (text === undefined) return { severity, text: whole };
  const part = file === 'input' ? 'source' : 'variables';
  return { severity, text, place: { part, line: Number(line), column: Number(column) } };
}
