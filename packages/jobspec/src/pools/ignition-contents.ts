import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { systemCodeOf } from '@roost/shared/errors';
import type { Fields } from '../kubernetes/fields.ts';
import { decodeBase64, type HostParts } from './host-parts.ts';

const encodeIt = 'Put the content in the URL: "data:;base64," and then what this prints: base64 -w0 FILE';

/** The bytes of an Ignition file. Undefined for one without a source, which is empty, and after a problem. */
export function readContents(contents: Fields, parts: HostParts): Buffer | undefined {
  const isPacked = contents.oneOf('compression', ['gzip']) !== undefined;
  const verification = contents.child('verification');
  const hash = verification.text('hash');
  const source = contents.text('source')?.trim();
  const decoded = source === undefined ? undefined : decodeSource(contents, source);
  const bytes = decoded && isPacked ? unpack(contents, decoded, parts) : decoded;
  if (hash !== undefined && (bytes || source === undefined)) checkHash(verification, hash, bytes ?? Buffer.alloc(0));
  return bytes;
}

function decodeSource(contents: Fields, source: string): Buffer | undefined {
  if (!/^data:/i.test(source)) {
    if (/^(https?|tftp|s3|gs|arn):/i.test(source)) return contents.unsupported('source', 'remote sources', encodeIt);
    return contents.invalid('source', 'must be a data: URL.', encodeIt);
  }
  const comma = source.indexOf(',');
  if (comma < 0) return contents.invalid('source', 'needs a comma before its content.', encodeIt);
  const encoded = source.slice(comma + 1);
  if (/%(?![\da-f]{2})/i.test(encoded)) {
    return contents.invalid('source', 'has a % without two hex digits after it.', 'Write a percent sign as %25.');
  }
  // An escape stands for one byte, which need not be part of UTF-8, so each character here is a byte too.
  const bytes = Buffer.from(encoded)
    .toString('latin1')
    .replaceAll(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  if (!/;\s*base64$/i.test(source.slice(0, comma))) return Buffer.from(bytes, 'latin1');
  return decodeBase64(bytes) ?? contents.invalid('source', 'says base64, but is not.', encodeIt);
}

function unpack(contents: Fields, packed: Buffer, parts: HostParts): Buffer | undefined {
  try {
    return gunzipSync(packed, { maxOutputLength: parts.roomBytes + 1 });
  } catch (error) {
    if (systemCodeOf(error) === 'ERR_BUFFER_TOO_LARGE') parts.refuseAsTooLarge({ fields: contents, key: 'source' });
    else
      contents.invalid('compression', 'is gzip, but the source does not unpack.', 'Remove it, or pack the file again.');
    return undefined;
  }
}

/** As in Ignition, the hash is of the unpacked content. */
function checkHash(verification: Fields, hash: string, bytes: Buffer): void {
  const [, algorithm, expected] = /^(sha256|sha512)-([\da-f]+)$/.exec(hash.toLowerCase()) ?? [];
  if (!algorithm) verification.invalid('hash', 'must be "sha512-" or "sha256-" and then hex digits.');
  else if (createHash(algorithm).update(bytes).digest('hex') !== expected) {
    verification.invalid('hash', 'does not match the content.', `If the content is right, use: ${algorithm}sum FILE`);
  }
}
