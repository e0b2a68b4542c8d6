import type { WireVariable } from '@roost/shared/wire/variable';
import { formatTime } from '@roost/shared/words';
import { choice } from '../flags.ts';
import { fields, section, table } from '../terminal/layout.ts';
import { type Line, print, printJson } from '../terminal/output.ts';

const formats = ['table', 'json', 'hcl', 'none'] as const;
export const outFlag = choice('format', formats, 'how to print the variable, with its values');

/** `var put` reads the JSON and the HCL back. */
export function printVariable(variable: WireVariable, format: (typeof formats)[number]): void {
  if (format === 'json') printJson(variable);
  else if (format !== 'none') print(format === 'hcl' ? hclOf(variable) : pageOf(variable));
}

function pageOf({ Namespace, Path, ModifyTime, ModifyIndex, Items }: WireVariable): Line[] {
  const rows = Object.entries(Items).map(([key, value]) => [key, `= ${value}`]);
  return [
    ...fields({ Namespace, Path, Modified: formatTime(ModifyTime / 1e6), 'Check Index': ModifyIndex }),
    ...section('Items', table([], rows)),
  ];
}

function hclOf({ Namespace, Path, ModifyIndex, Items }: WireVariable): Line[] {
  return [
    `namespace    = ${hclString(Namespace)}`,
    `path         = ${hclString(Path)}`,
    `modify_index = ${ModifyIndex}`,
    '',
    'items = {',
    ...Object.entries(Items).map(([key, value]) => `  ${hclString(key)} = ${hclString(value)}`),
    '}',
  ];
}

/** `print` spells out control characters as HCL does. A sign before "{" is written as its code, so it opens nothing. */
function hclString(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replace(/[$%](?=\{)/g, (sign) => (sign === '$' ? '\\u0024' : '\\u0025'))}"`;
}
