import { type Clock, systemClock } from '@roost/shared/clock';
import type { WireDeployment, WireDeploymentGroup } from '@roost/shared/wire/deployment';
import type { WirePlacement } from '@roost/shared/wire/job';
import { shortId } from '@roost/shared/words';
import { table } from '../terminal/layout.ts';
import { canRedraw, openLiveArea, progressBar } from '../terminal/live.ts';
import { trackNews } from '../terminal/news.ts';
import { inform, type Line, type Piece, styled } from '../terminal/output.ts';
import {
  describeVersion,
  nameNodes,
  placementTable,
  standingKeyOf,
  standingsOf,
  withoutPassingReason,
} from '../views/placements.ts';

export interface Snapshot {
  readonly deployment: WireDeployment;
  readonly placements: readonly WirePlacement[];
  /** What an operator must do before it goes on. */
  readonly awaited: readonly Line[];
}

/** Shows one deployment as it goes, on stderr. */
export interface Progress {
  show(snapshot: Snapshot): void;
  note(line: Line): void;
  close(): void;
}

export async function openProgress(isVerbose: boolean): Promise<Progress> {
  return canRedraw() ? liveProgress(isVerbose) : plainProgress(inform, systemClock);
}

async function liveProgress(isVerbose: boolean): Promise<Progress> {
  const { draw, close } = await openLiveArea();
  let frame: readonly Line[] = [];
  return {
    show({ deployment, placements, awaited }): void {
      const groups = Object.entries(deployment.TaskGroups);
      // A frame taller than the terminal could not be redrawn, and a row may wrap once.
      const mostRows = Math.max(3, Math.floor((process.stderr.rows - groups.length - 6) / 2));
      const isShort = deployment.Diagnosis.NeedsOperator && groups.some(([, group]) => lacksPlacements(group));
      const involved = placements.filter(({ State }) => isVerbose || isShort || State !== 'left-out');
      const bars = groups.map(([name, group]) => [name, barOf(group), describeGroup(group)]);
      frame = [
        '',
        styled('bold', headingOf(deployment)),
        ...table([], bars),
        '',
        ...placementTable(involved, isVerbose, mostRows),
        ...awaited,
      ];
      draw(frame);
    },
    note: (line) => draw([...frame, line]),
    close,
  };
}

function lacksPlacements({ PlacedAllocs, DesiredCanaries, DesiredTotal, Promoted }: WireDeploymentGroup): boolean {
  return PlacedAllocs < (DesiredCanaries > 0 && !Promoted ? DesiredCanaries : DesiredTotal);
}

/** A start passes through many states. Only one that lasts this long is worth a line. */
const lingeringMs = 5000;

/** Writes each fact once, when it changes. */
export function plainProgress(write: (lines: readonly Line[]) => void, clock: Clock): Progress {
  let starting = new Map<string, { readonly placement: WirePlacement; readonly sinceMs: number }>();
  let cancelTimer = (): void => {};
  let isOpening = true;
  const isNews = trackNews();
  const tellLingering = (): void => {
    const lingering = [...starting.values()].filter(({ sinceMs }) => clock.monotonicMs() - sinceMs >= lingeringMs);
    const placements = lingering.map(({ placement }) => placement);
    write(describeStandings(placements.filter((each) => isNews(`why ${subjectOf(each)}`, each.Reason))));
    cancelTimer = clock.after(1000, tellLingering);
  };
  cancelTimer = clock.after(1000, tellLingering);
  return {
    show({ deployment, placements, awaited }): void {
      const heading = headingOf(deployment);
      const explained = placements.filter(({ State, Reason }) => State === 'starting' && Reason);
      starting = new Map(
        explained.map((placement) => {
          const key = `${subjectOf(placement)} ${placement.Reason}`;
          return [key, { placement, sinceMs: starting.get(key)?.sinceMs ?? clock.monotonicMs() }];
        }),
      );
      const brief = placements.map(withoutPassingReason);
      const nodeLines = describeStandings(brief.filter((each) => isNews(subjectOf(each), standingKeyOf(each))));
      const groupLines = Object.entries(deployment.TaskGroups)
        .filter(([name, group]) => isNews(`group ${name}`, describeGroup(group)))
        .map(([name, group]) => `  ${name}: ${describeGroup(group)}`);
      const headings = isNews('deployment', heading) ? [heading] : [];
      write(isOpening ? [...headings, ...nodeLines, ...groupLines] : [...nodeLines, ...groupLines, ...headings]);
      isOpening = false;
      if (isNews('awaited', JSON.stringify(awaited))) write(awaited);
    },
    note: (line) => write([line]),
    close: () => cancelTimer(),
  };
}

function subjectOf({ AllocID, NodeID, TaskGroup }: WirePlacement): string {
  return AllocID || `node ${NodeID} ${TaskGroup}`;
}

function describeStandings(placements: readonly WirePlacement[]): string[] {
  return standingsOf(placements).map(({ first, nodeNames }) => {
    const version = first.JobVersion === null ? '' : `, version ${describeVersion(first)}`;
    const reason = first.Reason && `: ${first.Reason}`;
    return `  ${first.TaskGroup} on ${nameNodes(nodeNames)}: ${first.State}${version}${reason}`;
  });
}

function headingOf({ ID, JobID, JobVersion, Status }: WireDeployment): string {
  return `Deployment ${shortId(ID)} of ${JSON.stringify(JobID)}, version ${JobVersion}: ${Status}`;
}

function describeGroup(group: WireDeploymentGroup): string {
  const parts = [`${group.HealthyAllocs} of ${group.DesiredTotal} healthy`];
  if (group.UnhealthyAllocs > 0) parts.push(`${group.UnhealthyAllocs} unhealthy`);
  if (group.DesiredCanaries > 0) {
    parts.push(group.Promoted ? 'promoted' : `${group.AvailableCanaries} of ${group.DesiredCanaries} canaries ready`);
  }
  return parts.join(', ');
}

function barOf(group: WireDeploymentGroup): Piece {
  return progressBar(group.HealthyAllocs, group.DesiredTotal, group.UnhealthyAllocs > 0 ? 'red' : 'green');
}
