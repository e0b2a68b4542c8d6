import { ownValue } from '@roost/shared/data';
import type { Selector } from '@roost/shared/pool';
import { isMetBy } from '@roost/shared/selector';

export function selects({ labels, expressions }: Selector, found: Readonly<Record<string, string>>): boolean {
  return (
    Object.entries(labels).every(([key, value]) => ownValue(found, key) === value) &&
    expressions.every((requirement) => isMetBy(found, requirement))
  );
}

/** As kubectl writes selectors. */
export function describeSelector({ labels, expressions }: Selector): string {
  const terms = expressions.map(({ key, operator, values }) => {
    if (operator === 'Exists') return key;
    return operator === 'DoesNotExist' ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return [...Object.entries(labels).map(([key, value]) => `${key}=${value}`), ...terms].join(',') || '<all>';
}
