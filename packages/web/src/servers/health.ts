import type { WireAutopilotHealth, WireServerHealth } from '@roost/shared/wire/operator';
import { counted } from '@roost/shared/words';
import { type Live, useLive } from '../data/live.ts';

const path = '/operator/autopilot/health';

/** No event tells of servers. With no leader to ask, this is what the server that we call can see. */
export function useServerHealth(everyMs: number): Live<WireAutopilotHealth> {
  const ofLeader = useLive<WireAutopilotHealth>(path, [], { everyMs });
  const own = useLive<WireAutopilotHealth>(ofLeader.error && `${path}?stale`, [], { everyMs });
  return own.value ? { value: own.value, error: ofLeader.error } : ofLeader;
}

/** One server is a choice, not a fault. */
export function lacksSpare({ Servers, FailureTolerance }: WireAutopilotHealth): boolean {
  return Servers.length > 1 && FailureTolerance === 0;
}

export function describeTolerance({ Servers, FailureTolerance }: WireAutopilotHealth): string {
  if (Servers.length === 1) return 'Single server';
  return FailureTolerance > 0 ? `Can take ${counted(FailureTolerance, 'failure')}` : 'No spare server';
}

/** Without the region, of which there is only one. */
export function nameOf({ Name }: WireServerHealth): string {
  return Name.replace(/\.global$/, '');
}
