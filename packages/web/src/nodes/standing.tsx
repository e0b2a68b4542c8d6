import type { WireNode, WireNodeStub } from '@roost/shared/wire/node';
import type { JSX } from 'preact';
import { Badge, type Tone } from '../parts/index.ts';

export interface NodeProps {
  readonly node: WireNode;
}

export function NodeBadge({ node }: { readonly node: WireNodeStub }): JSX.Element {
  const [tone, word] = standingOf(node);
  return <Badge tone={tone}>{word}</Badge>;
}

export function standingOf({
  Status,
  HostUpdate,
  Drain,
  SchedulingEligibility,
}: WireNodeStub): readonly [Tone, string] {
  if (Status !== 'ready') return ['bad', Status];
  if (HostUpdate) return HostUpdate.IsDegraded ? ['bad', 'degraded'] : ['busy', 'updating'];
  if (Drain) return ['busy', 'draining'];
  return SchedulingEligibility === 'eligible' ? ['good', 'ready'] : ['warn', 'ineligible'];
}

export function formatMiB(sizeMiB: number): string {
  return sizeMiB < 1024 ? `${Math.round(sizeMiB)} MiB` : `${Number((sizeMiB / 1024).toFixed(1))} GiB`;
}
