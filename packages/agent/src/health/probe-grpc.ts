import { once } from 'node:events';
import http2, { type IncomingHttpHeaders } from 'node:http2';
import type { Check } from '@roost/shared/service';
import { hostAndPort } from '@roost/shared/words';
import type { Endpoint } from './probe.ts';

/** A message starts with a flag for compression and four bytes of length. */
const prefixBytes = 5;
const maxAnswerBytes = 4096;
const servingStatuses = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'];

/** Calls grpc.health.v1.Health/Check, whose two messages have one field each. */
export async function probeGrpc(
  check: Extract<Check, { type: 'grpc' }>,
  { host, port }: Endpoint,
  signal: AbortSignal,
): Promise<void> {
  const origin = `${check.usesTls ? 'https' : 'http'}://${hostAndPort(host, port)}`;
  const name = check.tlsServerName ? { servername: check.tlsServerName } : {};
  const session = http2.connect(origin, { rejectUnauthorized: !check.tlsSkipVerify, ...name });
  // The call fails with the same error.
  session.on('error', () => {});
  try {
    await once(session, 'connect', { signal });
    const method = { ':method': 'POST', ':path': '/grpc.health.v1.Health/Check' };
    const call = session.request({ ...method, 'content-type': 'application/grpc', te: 'trailers' }, { signal });
    const headers: IncomingHttpHeaders = {};
    const keep = (more: IncomingHttpHeaders): void => void Object.assign(headers, more);
    call.on('response', keep).on('trailers', keep).end(requestFor(check.service));
    let answer = Buffer.alloc(0);
    for await (const chunk of call) {
      answer = Buffer.concat([answer, chunk]);
      if (answer.length > maxAnswerBytes) throw new Error('the answer is too long for a gRPC health check');
    }
    const code = headers['grpc-status'];
    if (code !== '0') throw new Error(code ? `the call ended with gRPC status ${code}` : 'the answer is not gRPC');
    const status = servingStatuses[answer[prefixBytes] === 0x08 ? (answer[prefixBytes + 1] ?? 0) : 0] ?? 'UNKNOWN';
    if (status !== 'SERVING') throw new Error(`its gRPC health is ${status}`);
  } finally {
    session.destroy();
  }
}

function requestFor(service: string): Buffer {
  const name = Buffer.from(service);
  const message = Buffer.concat([Buffer.from([0x0a, ...varint(name.length)]), name]);
  const prefix = Buffer.alloc(prefixBytes);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

function varint(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)];
}
