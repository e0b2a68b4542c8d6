import * as v from 'valibot';

const longestLineLength = 1024 * 1024;

/** Reads one JSON value a line, and passes over lines of another shape. */
export async function* jsonLines<Line>(
  chunks: AsyncIterable<Buffer>,
  schema: v.GenericSchema<unknown, Line>,
): AsyncGenerator<Line> {
  const lineSchema = v.pipe(v.string(), v.parseJson(), schema);
  const parse = (lines: string[]): Line[] =>
    lines.map((line) => v.safeParse(lineSchema, line)).flatMap((result) => (result.success ? [result.output] : []));
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of chunks) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
    rest = (lines.pop() ?? '').slice(0, longestLineLength);
    yield* parse(lines);
  }
  yield* parse([rest]);
}

const headerBytes = 8;
const engineErrorStream = 3;
const longestErrorBytes = 4096;

/** Takes the frames off a log stream. A chunk may end anywhere, and a payload is passed on as it arrives. */
export async function* framePayloads(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pending: Buffer = Buffer.alloc(0);
  let payloadLeft = 0;
  for await (const chunk of chunks) {
    pending = Buffer.concat([pending, chunk]);
    const payloads: Buffer[] = [];
    let problem: string | undefined;
    while (pending.length >= (payloadLeft > 0 ? 1 : headerBytes)) {
      if (payloadLeft > 0) {
        const part = pending.subarray(0, payloadLeft);
        payloads.push(part);
        payloadLeft -= part.length;
        pending = pending.subarray(part.length);
      } else if (pending[0] === engineErrorStream) {
        const end = headerBytes + Math.min(pending.readUInt32BE(4), longestErrorBytes);
        if (pending.length >= end) problem = pending.toString('utf8', headerBytes, end);
        break;
      } else {
        payloadLeft = pending.readUInt32BE(4);
        pending = pending.subarray(headerBytes);
      }
    }
    if (payloads.length > 0) yield Buffer.concat(payloads);
    if (problem !== undefined) throw new Error(`Docker cannot read the logs: ${problem.trim()}`);
  }
}
