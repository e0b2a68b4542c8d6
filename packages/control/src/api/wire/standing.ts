import type { WireDiagnosis } from '@roost/shared/wire/common';
import type { WirePlacement } from '@roost/shared/wire/job';
import type { Diagnosis } from '../../scheduler/diagnose.ts';
import type { Placement } from '../../scheduler/placement.ts';
import { wireDate } from './stamps.ts';

export function wireDiagnosis({ summary, hint, needsOperator }: Diagnosis): WireDiagnosis {
  return { Summary: summary, Hint: hint ?? '', NeedsOperator: needsOperator };
}

export function wirePlacement(placement: Placement): WirePlacement {
  return {
    TaskGroup: placement.group,
    NodeID: placement.nodeId,
    NodeName: placement.nodeName,
    Datacenter: placement.datacenter,
    State: placement.state,
    AllocID: placement.allocationId ?? '',
    JobVersion: placement.jobVersion ?? null,
    Canary: placement.isCanary,
    Reason: placement.reason ?? '',
    HealthyAt: wireDate(placement.healthyAtMs) ?? undefined,
    RequireHealthyBy: wireDate(placement.healthyByMs) ?? undefined,
  };
}
