import type { HclFunction } from '../scope.ts';
import { collectionFunctions } from './collections.ts';
import { conversionFunctions } from './conversion.ts';
import { cryptoFunctions } from './crypto.ts';
import { dateFunctions } from './dates.ts';
import { encodingFunctions } from './encoding.ts';
import { type FileAccess, fileFunctions } from './files.ts';
import { formatFunctions } from './format.ts';
import { networkFunctions } from './network.ts';
import { numberFunctions } from './numbers.ts';
import { stringFunctions } from './strings.ts';

export type { FileAccess } from './files.ts';

/** The functions of Nomad 1.11's job files. Without `files`, as on a server, those that touch the disk are refused. */
export function createLibrary(files?: FileAccess): ReadonlyMap<string, HclFunction> {
  return new Map(
    Object.entries({
      ...collectionFunctions(),
      ...conversionFunctions(),
      ...cryptoFunctions(),
      ...dateFunctions(),
      ...encodingFunctions(),
      ...fileFunctions(files),
      ...formatFunctions(),
      ...networkFunctions(),
      ...numberFunctions(),
      ...stringFunctions(),
    }),
  );
}
