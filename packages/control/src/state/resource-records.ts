import type { Frontend } from '@roost/shared/frontend';
import type { Stamped } from './stamped.ts';

export interface NamespaceRecord extends Stamped {
  readonly name: string;
}

export interface VariableRecord extends Stamped {
  readonly namespace: string;
  readonly path: string;
}

export interface FrontendRecord extends Frontend, Stamped {
  readonly address: string;
}

export interface ApplySetRecord extends Stamped {
  readonly name: string;
}
