import { RoostError } from './errors.ts';

/** Docker's rule, which lasting folders follow too. */
export function isVolumeName(name: string): boolean {
  return /^[a-z\d][\w.-]{0,199}$/i.test(name);
}

export function checkVolumeName(name: string): string {
  if (isVolumeName(name)) return name;
  throw new RoostError('invalid', `${JSON.stringify(name.slice(0, 200))} cannot be the name of a volume.`, {
    hint: 'Use up to 200 letters, digits and "_.-", starting with a letter or digit.',
  });
}

/** One of Docker's named volumes, or one of the agent's lasting folders. */
export const volumeKinds = ['volume', 'folder'] as const;

export interface NodeVolume {
  readonly name: string;
  readonly kind: (typeof volumeKinds)[number];
}

/** An import is uploaded in parts of at most this size, so that no request has to last. */
export const uploadPartBytes = 2 * 1024 * 1024;
