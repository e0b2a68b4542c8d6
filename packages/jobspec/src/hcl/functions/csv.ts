import { RoostError } from '@roost/shared/errors';
import type { Budget } from '../scope.ts';
import { listValue, objectValue, stringValue, type Value } from '../value.ts';

/** RFC 4180 with a header line, as one object for each row. */
export function decodeCsv(text: string, budget: Budget): Value {
  budget.charge(text.length / 2);
  const [header, ...rows] = parseRows(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
  if (!header) throw new RoostError('invalid', 'The CSV has no header line.');
  if (new Set(header).size < header.length)
    throw new RoostError('invalid', 'Two columns of the CSV have the same name.');
  budget.chargeSize(rows.length * header.join('').length);
  return listValue(
    rows.map((row, index) => {
      if (row.length !== header.length) {
        throw new RoostError(
          'invalid',
          `Row ${index + 2} of the CSV has ${row.length} fields, but its header has ${header.length}.`,
        );
      }
      return objectValue(header.map((name, column) => [name, stringValue(row[column] ?? '')]));
    }),
  );
}

function parseRows(text: string): string[][] {
  const field = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n|$)/y;
  const rows: string[][] = [];
  let row: string[] = [];
  while (field.lastIndex < text.length || row.length > 0) {
    const match = field.exec(text);
    if (!match) throw new RoostError('invalid', `Row ${rows.length + 1} of the CSV has a stray or unclosed quote.`);
    const [whole, quoted, bare = '', end] = match;
    if (whole === '\n' && row.length === 0) continue;
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ',') continue;
    rows.push(row);
    row = [];
  }
  return rows;
}
