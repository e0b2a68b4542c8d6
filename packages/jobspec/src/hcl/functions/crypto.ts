import { constants, createHash, createPrivateKey, type KeyObject, privateDecrypt, randomUUID } from 'node:crypto';
import { RoostError } from '@roost/shared/errors';
import { genSaltSync, hashSync } from 'bcryptjs';
import { ArgumentError, type Budget, type HclFunction } from '../scope.ts';
import { asString, stringValue, type Value } from '../value.ts';
import { type Arguments, define, defineText, type FunctionTable } from './define.ts';
import { decodeBase64, textOfBytes } from './encoding.ts';

export function cryptoFunctions(): FunctionTable {
  const digest = (algorithm: string): HclFunction =>
    defineText('text', (text) => createHash(algorithm).update(text).digest('hex'));
  return {
    bcrypt: define('text, [cost]', bcrypt),
    md5: digest('md5'),
    rsadecrypt: define('ciphertext, private_key', rsaDecrypt),
    sha1: digest('sha1'),
    sha256: digest('sha256'),
    sha512: digest('sha512'),
    uuidv4: defineText('', () => randomUUID()),
    uuidv5: defineText('namespace, name', uuidV5),
  };
}

const defaultCost = 10;
const minCost = 4;
export const maxCost = 14;
/** A file's budget then covers about 16 hashes at the default cost, or one at the highest. */
const stepsPerRound = 110;

function bcrypt(args: Arguments, budget: Budget): Value {
  if (Buffer.byteLength(args.text(0)) > 72) throw new ArgumentError(0, 'bcrypt takes at most 72 bytes.');
  const asked = args.values.length > 1 ? args.integer(1) : defaultCost;
  const cost = asked < minCost ? defaultCost : asked;
  if (cost > maxCost) {
    throw new RoostError('too-large', `The cost may be at most ${maxCost}.`, {
      hint: 'Make the hash beforehand, and pass it in a variable.',
    });
  }
  budget.charge(2 ** cost * stepsPerRound);
  // Go writes revision a, which is the same algorithm for a text this short.
  return stringValue(
    hashSync(
      args.text(0),
      genSaltSync(cost).replace('$2b$', () => '$2a$'),
    ),
  );
}

export const maxKeyBits = 8192;

function rsaDecrypt(args: Arguments, budget: Budget): Value {
  const ciphertext = args.read(0, (value) => decodeBase64(asString(value)));
  budget.charge(2000);
  const key = args.read(1, asRsaKey);
  // The work grows with the cube of the key's size: 4,096 steps for 2,048 bits.
  budget.charge(((key.asymmetricKeyDetails?.modulusLength ?? 0) / 128) ** 3);
  const block = decryptBlock(key, ciphertext);
  const end = block?.indexOf(0, 2) ?? -1;
  if (block?.readUInt16BE() !== 2 || end < 10)
    throw new ArgumentError(0, 'This was not encrypted for that key with PKCS #1 v1.5 padding.');
  return textOfBytes(block.subarray(end + 1), 'The decrypted text');
}

/**
 * Node refuses to remove PKCS #1 v1.5 padding, whose timing can betray a key to someone who sends ciphertexts.
 * Here the key comes from the same file as the ciphertext, so the caller removes it.
 */
function decryptBlock(key: KeyObject, ciphertext: Buffer): Buffer | undefined {
  try {
    return privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, ciphertext);
  } catch {
    return undefined;
  }
}

function asRsaKey(value: Value): KeyObject {
  const message = `Expected an RSA private key of up to ${maxKeyBits} bits, in PEM form and with no passphrase.`;
  let key: KeyObject;
  try {
    key = createPrivateKey(asString(value));
  } catch (cause) {
    throw new RoostError('invalid', message, { cause });
  }
  if (key.asymmetricKeyType === 'rsa' && (key.asymmetricKeyDetails?.modulusLength ?? 0) <= maxKeyBits) return key;
  throw new RoostError('invalid', message);
}

/** From RFC 4122, appendix C. */
const uuidNamespaces = new Map([
  ['dns', '6ba7b810-9dad-11d1-80b4-00c04fd430c8'],
  ['url', '6ba7b811-9dad-11d1-80b4-00c04fd430c8'],
  ['oid', '6ba7b812-9dad-11d1-80b4-00c04fd430c8'],
  ['x500', '6ba7b814-9dad-11d1-80b4-00c04fd430c8'],
]);

function uuidV5(namespace: string, name: string): string {
  const hex = (uuidNamespaces.get(namespace) ?? namespace).replace(/^urn:uuid:|^\{|\}$|-/gi, '');
  if (!/^[\da-f]{32}$/i.test(hex))
    throw new ArgumentError(0, 'The namespace must be "dns", "url", "oid", "x500" or a UUID.');
  const bytes = createHash('sha1').update(hex, 'hex').update(name).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
