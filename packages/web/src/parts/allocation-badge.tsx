import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import type { JSX } from 'preact';
import { Badge } from './badge.tsx';

export const statusTones = {
  pending: 'busy',
  running: 'good',
  complete: 'idle',
  failed: 'bad',
  unknown: 'warn',
  lost: 'bad',
} as const;

export function AllocationBadge({ status }: { readonly status: WireAllocationStub['ClientStatus'] }): JSX.Element {
  return <Badge tone={statusTones[status]}>{status}</Badge>;
}

export function hasEnded({ ClientStatus }: WireAllocationStub): boolean {
  return ['complete', 'failed', 'lost'].includes(ClientStatus);
}
