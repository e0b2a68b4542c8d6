import type { WireNodePool, WirePoolProgress } from '@roost/shared/wire/pool';
import { canRedraw, openLiveArea, progressBar } from '../terminal/live.ts';
import { trackNews } from '../terminal/news.ts';
import { inform, type Line, styled } from '../terminal/output.ts';
import { nameNodes } from '../views/placements.ts';
import { describeFailure, groupAlike, memberTable, standingOf, summaryOf } from './views.ts';

/** Shows one pool's rollout as it goes, on stderr. */
export interface PoolProgress {
  show(progress: WirePoolProgress, awaited: readonly Line[]): void;
  note(line: Line): void;
  close(): void;
}

export async function openPoolProgress(): Promise<PoolProgress> {
  return canRedraw() ? liveProgress() : plainProgress();
}

async function liveProgress(): Promise<PoolProgress> {
  const area = await openLiveArea();
  let frameNow = (): Line[] => [];
  let notes: readonly Line[] = [];
  const draw = (): void => area.draw([...frameNow(), ...notes]);
  // A reboot is minutes without news, in which only the times show that we still follow.
  const ticker = setInterval(draw, 1000);
  return {
    show({ Pool, Nodes }, awaited): void {
      const { UpdatedMachineCount, MachineCount, Degraded } = Pool.Status;
      frameNow = () => [
        styled('bold', headingOf(Pool)),
        [progressBar(UpdatedMachineCount, MachineCount, Degraded ? 'red' : 'green'), '  ', summaryOf(Pool)],
        '',
        // A frame taller than the terminal could not be redrawn, and a row may wrap once.
        ...memberTable(Nodes, Math.max(3, Math.floor((process.stderr.rows - 6) / 2) - awaited.length)),
      ];
      notes = awaited;
      draw();
    },
    note(line): void {
      notes = [line];
      draw();
    },
    close(): void {
      clearInterval(ticker);
      area.close();
    },
  };
}

/** Writes each fact once, when it changes. */
function plainProgress(): PoolProgress {
  const isNews = trackNews();
  return {
    show({ Pool, Nodes }, awaited): void {
      if (isNews('heading', headingOf(Pool))) inform([headingOf(Pool)]);
      const changed = groupAlike(Nodes.filter((node) => isNews(node.ID, standingOf(node))));
      inform(changed.toReversed().map(({ first, names }) => `  ${nameNodes(names)}: ${standingOf(first)}`));
      const retrying = Nodes.filter((node) => node.State === 'updating' && isNews(`${node.ID} output`, node.Output));
      inform(retrying.flatMap(describeFailure));
      if (isNews('awaited', JSON.stringify(awaited))) inform(awaited);
    },
    note: (line) => inform([line]),
    close: () => {},
  };
}

function headingOf({ Name, Status }: WireNodePool): string {
  return `Rollout of ${Status.TargetConfig} to pool ${JSON.stringify(Name)}`;
}
