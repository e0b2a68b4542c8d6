import { stringMap } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { shapeOfJson } from '@roost/shared/json-shape';
import { readWithin } from '@roost/shared/read-within';
import * as v from 'valibot';

export const maxBodyBytes = 8 * 1024 * 1024;
export const maxBodyDepth = 128;
/** Parsed, a value takes about a hundred bytes, even if it was written in three. */
export const maxBodyValues = 500_000;
/** Of all the large bodies that are still arriving. */
export const maxArrivingBytes = 256 * 1024 * 1024;
export const maxMetaBytes = 64 * 1024;
/** A body this small is always taken, and all that is wrong with it is listed. */
const smallBodyBytes = 64 * 1024;

let arrivingBytes = 0;

/** Reads a JSON object and checks it. An empty body reads as `{}`. No error quotes the body: it may hold secrets. */
export async function readBody<Body>(request: Request, schema: v.GenericSchema<unknown, Body>): Promise<Body> {
  const json = decode(await readBytes(request, maxBodyBytes, tooLarge));
  checkShape(json);
  const body = json.trim() === '' ? {} : parseJson(json);
  if (!isObject(body)) throw new RoostError('invalid', 'The request body should be a JSON object.');
  const result = v.safeParse(schema, body, { abortEarly: json.length > smallBodyBytes });
  if (result.success) return result.output;
  const [first, ...rest] = result.issues;
  const others = rest.slice(0, 20).map((issue) => ({ message: describe(issue) }));
  throw new RoostError('invalid', describe(first), { others, hint: 'The bodies are described in docs/openapi.yaml.' });
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Go's clients send null for what was left out. */
export const flag = v.nullish(v.boolean(), false);
export const text = v.nullish(v.string(), '');

export const indexSchema = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

export const metaSchema = v.pipe(
  stringMap,
  v.check(
    (meta) => Buffer.byteLength(JSON.stringify(meta)) <= maxMetaBytes,
    `within the limit of ${maxMetaBytes / 1024} KiB. Keep larger data in a variable`,
  ),
);

export async function readBytes(request: Request, maxBytes: number, refusal: () => RoostError): Promise<Buffer> {
  if (Number(request.headers.get('content-length')) > maxBytes) throw refusal();
  if (!request.body) return Buffer.alloc(0);
  let countedBytes = 0;
  const check = (bytes: number): void => {
    if (bytes > maxBytes) throw refusal();
    if (bytes <= smallBodyBytes) return;
    arrivingBytes += bytes - countedBytes;
    countedBytes = bytes;
    if (arrivingBytes > maxArrivingBytes) throw tooMany();
  };
  try {
    // Cancelling would reset the connection before the client has read our answer.
    return await readWithin(request.body.values({ preventCancel: true }), check);
  } finally {
    arrivingBytes -= countedBytes;
  }
}

function tooMany(): RoostError {
  const message = `The requests that are arriving come to more than the limit of ${maxArrivingBytes / 1024 / 1024} MiB.`;
  return new RoostError('unavailable', message, { hint: 'Send fewer large ones at once, and try again.' });
}

function tooLarge(): RoostError {
  return new RoostError('too-large', `The request body is over the limit of ${maxBodyBytes / 1024 / 1024} MiB.`, {
    hint: 'Move large data out of the job and into its image.',
  });
}

/** Drops a byte order mark, and follows it when it says UTF-16, which is what Windows PowerShell writes. */
function decode(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new RoostError('invalid', 'The request body is not UTF-8 text.', { cause, hint: 'Send plain JSON.' });
  }
}

function checkShape(json: string): void {
  const { depth, values } = shapeOfJson(json);
  if (depth > maxBodyDepth) {
    throw new RoostError('too-large', `The request body is nested deeper than the limit of ${maxBodyDepth} levels.`, {
      hint: 'Flatten it, or send the nested part as a string.',
    });
  }
  if (values > maxBodyValues) {
    throw new RoostError('too-large', `The request body has more than the limit of ${maxBodyValues} values.`, {
      hint: 'Split it into several requests.',
    });
  }
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (cause) {
    const position = /at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(String(cause))?.[1];
    const where = position ? ` at character ${Number(position) + 1}` : '';
    throw new RoostError('invalid', `The request body is not valid JSON${where}.`, {
      cause,
      hint: 'To turn a job file into JSON: roost job run -output FILE',
    });
  }
}

const expectations: Readonly<Record<string, string>> = {
  array: 'a list',
  boolean: 'true or false',
  min_value: 'a whole number',
  number: 'a whole number',
  object: 'an object',
  safe_integer: 'a whole number',
  string: 'a string',
};

function describe(issue: v.BaseIssue<unknown>): string {
  const field = JSON.stringify(v.getDotPath(issue)?.slice(0, 200));
  if (issue.input === undefined) return `The request body has no ${field}.`;
  if (issue.type === 'check') return `In the request body, ${field} should be ${issue.message}.`;
  if (issue.type === 'max_length')
    return `In the request body, ${field} is over the limit of ${issue.requirement} in length.`;
  const expected =
    issue.type === 'custom' ? 'an object of the right kind' : (expectations[issue.type] ?? issue.expected);
  return `In the request body, ${field} should be ${expected}.`;
}
