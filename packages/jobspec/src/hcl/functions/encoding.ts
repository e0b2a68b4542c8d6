import { isUtf8 } from 'node:buffer';
import { RoostError } from '@roost/shared/errors';
import { isBase64, queryEscapeOf } from '@roost/shared/go-text';
import { stringValue, type Value } from '../value.ts';
import { decodeCsv } from './csv.ts';
import { allowingNull, define, defineText, type FunctionTable } from './define.ts';
import { decodeJson, encodeJson } from './json.ts';
import { decodeYaml } from './yaml-decode.ts';
import { encodeYaml } from './yaml-encode.ts';

export function encodingFunctions(): FunctionTable {
  return {
    base64decode: define('text', (args) => textOfBytes(decodeBase64(args.text(0)), 'The decoded text')),
    base64encode: defineText('text', (text) => Buffer.from(text).toString('base64')),
    csvdecode: define('text', (args, budget) => decodeCsv(args.text(0), budget)),
    jsondecode: define('text', (args, budget) => decodeJson(args.text(0), budget)),
    jsonencode: allowingNull(define('value', (args, budget) => stringValue(encodeJson(args.value(0), budget)))),
    urlencode: define('text', (args, budget) => {
      budget.charge(args.text(0).length / 2);
      return stringValue(args.text(0).replace(/[^\w.~-]/gu, (mark) => queryEscapeOf(Buffer.from(mark))));
    }),
    yamldecode: define('text', (args, budget) => decodeYaml(args.text(0), budget)),
    yamlencode: allowingNull(define('value', (args, budget) => stringValue(encodeYaml(args.value(0), budget)))),
  };
}

export function decodeBase64(text: string): Buffer {
  const compact = text.replace(/[\r\n]/g, '');
  if (!isBase64(compact)) {
    throw new RoostError('invalid', 'This is not base64 in the standard alphabet, with padding.');
  }
  return Buffer.from(compact, 'base64');
}

export function textOfBytes(bytes: Buffer, subject: string, hint?: string): Value {
  if (!isUtf8(bytes)) throw new RoostError('invalid', `${subject} is not UTF-8.`, { hint });
  return stringValue(bytes.toString());
}
