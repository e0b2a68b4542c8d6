import type { Indexed, Timed } from './common.ts';

/** GET /v1/vars gives a list. A ConfigMap is at `configmaps/NAME`, and a Secret at `secrets/NAME`. */
export interface WireVariableStub extends Indexed, Timed {
  readonly Namespace: string;
  readonly Path: string;
  /** Ours. */
  readonly ItemCount: number;
}

/** GET and PUT /v1/var/:path. */
export interface WireVariable extends WireVariableStub {
  readonly Items: Readonly<Record<string, string>>;
}

/** PUT /v1/vars/import. */
export interface WireImportResponse {
  readonly Results: readonly {
    readonly Key: string;
    readonly Path: string;
    readonly Outcome: 'created' | 'replaced' | 'unchanged';
  }[];
}
