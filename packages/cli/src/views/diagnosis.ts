import type { WireDiagnosis } from '@roost/shared/wire/common';
import { type Line, styled } from '../terminal/output.ts';

export function describeDiagnosis(diagnosis: WireDiagnosis | null): Line[] {
  if (!diagnosis) return [];
  const { Summary, Hint, NeedsOperator } = diagnosis;
  return [NeedsOperator ? styled('yellow', Summary) : Summary, ...(Hint ? [Hint] : [])];
}
