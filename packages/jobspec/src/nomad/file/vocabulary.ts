import type { Vocabulary } from './body-check.ts';
import type { Field, Struct } from './schema/field.ts';
import { job } from './schema/job.ts';

/** The names that HCL may use inside a block of this type. */
export function vocabularyOf(type: string, struct: Struct): Vocabulary {
  const namesOf = (form: Field['form']): string[] =>
    hclFieldsOf(struct).flatMap(([, field]) =>
      field.hclName && (field.form === form || field.form === 'attribute-or-block') ? [field.hclName] : [],
    );
  return {
    where: `in this ${type} block`,
    attributes: namesOf('attribute'),
    blocks: namesOf('block'),
    hintFor: homeOf,
  };
}

export function hclFieldsOf({ fields, shorthands }: Struct): [key: string, field: Field][] {
  return [...Object.entries(fields), ...Object.entries(shorthands)].filter(([, { form }]) => form !== 'json-only');
}

/** The struct that each block of this field is read as, if it is one. */
export function structOf({ shape }: Field): Struct | undefined {
  const inner = 'item' in shape ? shape.item : shape;
  return inner.kind === 'struct' ? inner : undefined;
}

/** A right name in the wrong block is as common as a misspelt one. */
export function homeOf(name: string): string | undefined {
  const homes = new Set<string>();
  const structs = new Map([[job, 'job']]);
  for (const [struct, type] of structs) {
    for (const [, field] of hclFieldsOf(struct)) {
      if (field.hclName === name) homes.add(type);
      const inner = structOf(field);
      if (inner && field.hclName && !structs.has(inner)) structs.set(inner, field.hclName);
    }
  }
  if (homes.size === 0 || homes.size > 4) return undefined;
  return `"${name}" belongs in: ${[...homes].join(', ')}.`;
}
