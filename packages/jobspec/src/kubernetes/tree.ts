import type { Json } from '@roost/shared/data';
import type { Span } from './findings.ts';

/** A YAML value that knows where it was written, with its aliases and merges resolved. */
export type Tree = Span &
  (
    | { readonly kind: 'scalar'; readonly value: Scalar }
    | { readonly kind: 'list'; readonly items: readonly Tree[] }
    | { readonly kind: 'map'; readonly entries: ReadonlyMap<string, Entry> }
  );

export type Scalar = null | boolean | number | string;

export interface Entry {
  readonly key: Span;
  readonly value: Tree;
}

export function isNull(tree: Tree): boolean {
  return tree.kind === 'scalar' && tree.value === null;
}

export function scalarOf(tree: Tree | undefined): Scalar | undefined {
  return tree?.kind === 'scalar' ? tree.value : undefined;
}

export function jsonOf(tree: Tree): Json {
  if (tree.kind === 'scalar') return tree.value;
  if (tree.kind === 'list') return tree.items.map(jsonOf);
  return Object.fromEntries([...tree.entries].map(([name, { value }]) => [name, jsonOf(value)]));
}

/** What kubectl makes of a value without quotes: YAML 1.1, less its dates and base-60 numbers. */
export function resolvePlain(text: string): Scalar {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (!/^[-+.\d]/.test(text)) return text;
  const digits = text.replaceAll('_', '').replace(/^[-+]/, '');
  const sign = text.startsWith('-') ? -1 : 1;
  if (/^0[0-7]+$/.test(digits)) return sign * Number.parseInt(digits, 8);
  const isNumber = /^(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i.test(digits);
  return isNumber && Number.isFinite(Number(digits)) ? sign * Number(digits) : text;
}
