import { labelOperators, type Requirement } from '@roost/shared/selector';
import type { Fields } from './fields.ts';
import { describeForm, fits, type Labels, labelKey, labelValue, readLabels, readName } from './names.ts';

export const nodeOperators = [...labelOperators, 'Gt', 'Lt'] as const;
export type NodeRequirement = Requirement<(typeof nodeOperators)[number]>;

/** A selector of pods, as a list of requirements that must all hold. */
export function readSelector(selector: Fields): Requirement[] {
  const expressions = selector.children('matchExpressions').map((each) => readRequirement(each, labelOperators));
  return [...requirementsFor(readLabels(selector, 'matchLabels')), ...expressions];
}

export function requirementsFor(labels: Labels): Requirement[] {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

export function readRequirement<Operator extends string>(
  fields: Fields,
  operators: readonly Operator[],
): Requirement<Operator | 'In'> {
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
