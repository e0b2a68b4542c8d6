import { ownValue } from '@roost/shared/data';
import type { Fields } from './fields.ts';
import { describeForm, fits, type Labels, labelKey, labelValue, readLabels, readName } from './names.ts';

const labelOperators = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;
export const nodeOperators = [...labelOperators, 'Gt', 'Lt'] as const;

export interface Requirement {
  readonly key: string;
  readonly operator: (typeof nodeOperators)[number];
  readonly values: readonly string[];
}

/** A selector of pods, as a list of requirements that must all hold. */
export function readSelector(selector: Fields): Requirement[] {
  const expressions = selector.children('matchExpressions').map((each) => readRequirement(each, labelOperators));
  return [...requirementsFor(readLabels(selector, 'matchLabels')), ...expressions];
}

export function requirementsFor(labels: Labels): Requirement[] {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

export function readRequirement(fields: Fields, operators: readonly Requirement['operator'][]): Requirement {
  const key = readName(fields, 'key', labelKey);
  const operator = fields.oneOf('operator', operators) ?? fields.missing('operator') ?? 'In';
  const values = fields.texts('values');
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (values.length > 0) fields.invalid('values', `must be empty with the operator ${operator}.`);
  } else if (operator === 'Gt' || operator === 'Lt') {
    if (!/^\d+$/.test(values.join()))
      fields.invalid('values', `must be one whole number with the operator ${operator}.`);
  } else if (values.length === 0) fields.missing('values');
  if (!values.every((value) => fits(value, labelValue))) {
    fields.invalid('values', `must each be ${describeForm(labelValue)}.`);
  }
  return { key, operator, values };
}

export function isMetBy(labels: Labels, { key, operator, values }: Requirement): boolean {
  const value = ownValue(labels, key);
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  return operator === 'Exists' || (operator !== 'DoesNotExist' && values.includes(value) === (operator === 'In'));
}
