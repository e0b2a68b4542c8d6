import type { Indexed } from './common.ts';

/** GET /v1/namespace/:name. GET /v1/namespaces gives a list. */
export interface WireNamespace extends Indexed {
  readonly Name: string;
  readonly Description: string;
  readonly Meta: Readonly<Record<string, string>>;
}
