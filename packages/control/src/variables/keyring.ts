import { createCipheriv, createDecipheriv, createHash, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { RoostError } from '@roost/shared/errors';
import type { Sealed, VariableRecord } from '../state/resource-records.ts';

export type Items = Readonly<Record<string, string>>;
export type VariableName = Pick<VariableRecord, 'namespace' | 'path'>;

export interface Keyring {
  seal(name: VariableName, items: Items): Sealed;
  /** Undefined when its key is not here, or it was altered or moved to another name. */
  open(variable: VariableName & { readonly sealed: Sealed }): Items | undefined;
  /** A signature that only this cluster's servers can make. */
  sign(text: string): string;
}

export const keyBytes = 32;
const nonceBytes = 12;
const tagBytes = 16;

export function keyringOf(key: Buffer): Keyring {
  const keyId = keyIdOf(key);
  const signingKey = Buffer.from(hkdfSync('sha256', key, '', 'roost signing', keyBytes));
  return {
    sign: (text) => createHmac('sha256', signingKey).update(text).digest('base64url'),
    seal(name, items): Sealed {
      const nonce = randomBytes(nonceBytes);
      const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(bindingOf(name));
      const ciphertext = Buffer.concat([cipher.update(JSON.stringify(items)), cipher.final()]);
      return { keyId, base64: Buffer.concat([nonce, cipher.getAuthTag(), ciphertext]).toString('base64') };
    },
    open(variable): Items | undefined {
      if (variable.sealed.keyId !== keyId) return undefined;
      const bytes = Buffer.from(variable.sealed.base64, 'base64');
      try {
        const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, nonceBytes));
        decipher.setAAD(bindingOf(variable)).setAuthTag(bytes.subarray(nonceBytes, nonceBytes + tagBytes));
        const text = Buffer.concat([decipher.update(bytes.subarray(nonceBytes + tagBytes)), decipher.final()]);
        return JSON.parse(text.toString());
      } catch {
        return undefined;
      }
    },
  };
}

/** Follows from the key, so that a damaged key is never taken for the right one. */
export function keyIdOf(key: Buffer): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 16);
}

export function requireItems(keyring: Keyring, variable: VariableRecord): Items {
  const items = keyring.open(variable);
  if (items) return items;
  throw new RoostError('unavailable', `The server's key cannot decrypt the variable "${variable.path}".`, {
    hint: 'Restore the variables.key that it was stored with, or store it again.',
  });
}

function bindingOf({ namespace, path }: VariableName): Buffer {
  return Buffer.from(JSON.stringify([namespace, path]));
}
