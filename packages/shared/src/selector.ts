import { ownValue } from './data.ts';

export const labelOperators = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;

/** What a selector asks of one label. */
export interface Requirement<Operator = (typeof labelOperators)[number]> {
  readonly key: string;
  readonly operator: Operator;
  readonly values: readonly string[];
}

export function isMetBy(labels: Readonly<Record<string, string>>, { key, operator, values }: Requirement): boolean {
  const value = ownValue(labels, key);
  if (operator === 'Exists' || operator === 'DoesNotExist') return (value !== undefined) === (operator === 'Exists');
  return (value !== undefined && values.includes(value)) === (operator === 'In');
}
