import type { Resource } from '../bundle.ts';
import type { Storage } from './claims.ts';
import type { Fields } from './fields.ts';
import type { Labels } from './names.ts';

/** One object of a file, with what every kind has in common already read. */
export interface Manifest {
  readonly fields: Fields;
  readonly apiVersion: string;
  readonly described: Pick<Resource, 'kind' | 'namespace' | 'name' | 'place'>;
  readonly labels: Labels;
  readonly annotations: Labels;
  /** The same, for a kind that takes settings from them. */
  readonly annotationFields: Fields;
  readonly storage: Storage;
  readonly nowMs: number;
  /** It came out of a Kubernetes server, which filled in values that nobody chose. */
  readonly isExported: boolean;
  /** Its YAML, and no other object's. */
  text(): string;
}
