import { compareText } from '@roost/shared/text-order';

/** JSON that is equal for equal data, whatever the order of keys and whether or not it has been through the store. */
export function canonicalJson(data: unknown): string {
  return JSON.stringify(data, (_, value: unknown) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => compareText(a, b)));
  });
}

export function byName(a: Named, b: Named): number {
  return compareText(a.name, b.name) || compareText(a.id, b.id);
}

interface Named {
  readonly name: string;
  readonly id: string;
}
