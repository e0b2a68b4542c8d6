import type { WireDeploymentGroup } from '@roost/shared/wire/deployment';
import type { WirePlacement } from '@roost/shared/wire/job';
import type { JSX } from 'preact';
import { Countdown, type Fact, Facts } from '../parts/index.ts';

interface Props {
  readonly placements: readonly WirePlacement[];
  readonly progress: WireDeploymentGroup | undefined;
}

/** A group's counts, and the time left on each of its limits that is running. */
export function Clocks({ placements, progress }: Props): JSX.Element | null {
  if (!progress) return null;
  const { DesiredCanaries, AvailableCanaries, Promoted, RequireProgressBy } = progress;
  const canaries = Promoted ? 'promoted' : `${AvailableCanaries} of ${DesiredCanaries} healthy`;
  const facts: Fact[] = [
    ['Updated and healthy', `${progress.HealthyAllocs} of ${progress.DesiredTotal}`],
    ['Unhealthy', progress.UnhealthyAllocs || undefined],
    ['Canaries', DesiredCanaries > 0 && canaries],
    ['min_healthy_time', soonest(placements, 'HealthyAt')],
    ['healthy_deadline', soonest(placements, 'RequireHealthyBy')],
    ['progress_deadline', RequireProgressBy && <TimeLeft until={RequireProgressBy} />],
  ];
  return (
    <div class="clocks">
      <Facts facts={facts} />
    </div>
  );
}

function soonest(placements: Props['placements'], field: 'HealthyAt' | 'RequireHealthyBy'): JSX.Element | undefined {
  const [first, ...others] = placements
    .flatMap((placement) => (placement[field] ? [{ until: placement[field], node: placement.NodeName }] : []))
    .sort((a, b) => Date.parse(a.until) - Date.parse(b.until));
  if (!first) return undefined;
  return (
    <>
      <TimeLeft until={first.until} />{' '}
      <span class="muted">
        on {first.node}
        {others.length > 0 && `, then ${others.length} more`}
      </span>
    </>
  );
}

function TimeLeft({ until }: { readonly until: string }): JSX.Element {
  return (
    <strong>
      <Countdown untilMs={Date.parse(until)} /> left
    </strong>
  );
}
