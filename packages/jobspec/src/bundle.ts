import { isUtf8 } from 'node:buffer';
import type { Claim } from '@roost/shared/claim';
import type { Notice, Place } from '@roost/shared/errors';
import type { Frontend, Ingress } from '@roost/shared/frontend';
import type { Job, JobSource } from '@roost/shared/job';
import type { HostConfig, Pool } from '@roost/shared/pool';
import { binaryItemSuffix } from '@roost/shared/task-files';
import type { ResourceKind } from '@roost/shared/wire/apply';

/** All that a set of manifests describes, in our model. It is applied whole or not at all. */
export interface Bundle {
  readonly resources: readonly Resource[];
  readonly notices: readonly Notice[];
}

export type Resource = Described &
  (
    | { readonly type: 'namespace' }
    | { readonly type: 'claim'; readonly claim: Claim }
    | { readonly type: 'ingress'; readonly ingress: Ingress }
    | {
        readonly type: 'job';
        readonly job: Job;
        readonly source: JobSource;
        readonly changeCause?: string;
        readonly isPaused?: boolean;
        /** The manifest gives no `replicas`, so a job that exists keeps its count. */
        readonly preservesCounts?: boolean;
      }
    | { readonly type: 'pool'; readonly pool: Pool }
    | { readonly type: 'host-config'; readonly config: HostConfig }
    | { readonly type: 'frontend'; readonly frontend: Frontend }
    | { readonly type: 'variable'; readonly path: string; readonly items: Readonly<Record<string, string>> }
  );

interface Described {
  /** As the manifest has it. HCL's node_pool is a MachineConfigPool, and its host_config a MachineConfig. */
  readonly kind: ResourceKind;
  /** A Namespace's is its own name. Empty for a pool or a host config. */
  readonly namespace: string;
  readonly name: string;
  readonly place: Place;
}

/** Where a ConfigMap or a Secret is stored. */
export function variablePathOf(kind: 'ConfigMap' | 'Secret', name: string): string {
  return `${kind === 'Secret' ? 'secrets' : 'configmaps'}/${name}`;
}

/** Bytes that are no text are stored in base64, under a key that says so. */
export function variableItemOf(key: string, bytes: Buffer): [key: string, value: string] {
  const isText = isUtf8(bytes) && !bytes.includes(0);
  return isText ? [key, bytes.toString()] : [key + binaryItemSuffix, bytes.toString('base64')];
}
