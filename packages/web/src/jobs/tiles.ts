import type { WirePlacement } from '@roost/shared/wire/job';

export type TileState = WirePlacement['State'];

/** Each state has a sign and a word, so that its colour is never needed. */
export const looks: Readonly<Record<TileState, { readonly sign: string; readonly word: string }>> = {
  running: { sign: '✓', word: 'healthy' },
  starting: { sign: '▸', word: 'starting' },
  waiting: { sign: '…', word: 'waiting' },
  failing: { sign: '✕', word: 'failing' },
  unreachable: { sign: '?', word: 'unreachable' },
  complete: { sign: '■', word: 'complete' },
  'left-out': { sign: '–', word: 'left out' },
};

export const byName = new Intl.Collator('en', { numeric: true }).compare;

/** In order of name, with "pi-2" before "pi-10". */
export function groupBy<Item>(items: readonly Item[], nameOf: (item: Item) => string): [string, [Item, ...Item[]]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const name = nameOf(item);
    const group = groups.get(name);
    if (group) group.push(item);
    else groups.set(name, [item]);
  }
  return [...groups].sort(([a], [b]) => byName(a, b));
}

export function describeTile({ NodeName, JobVersion, State, Canary, Reason }: WirePlacement): string {
  const version = JobVersion === null ? 'no allocation' : `v${JobVersion}`;
  return `${NodeName}: ${version}, ${looks[State].word}${Canary ? ', canary' : ''}${Reason && ` (${Reason})`}`;
}

/** The tile that a key leads to. Up and down go to the nearest tile of the next row, across zones too. */
export function tileAfter(tiles: readonly HTMLElement[], from: HTMLElement, key: string): HTMLElement | undefined {
  const index = tiles.indexOf(from);
  if (key === 'Home') return tiles[0];
  if (key === 'End') return tiles.at(-1);
  if (key === 'ArrowLeft') return tiles[index - 1];
  if (key === 'ArrowRight') return tiles[index + 1];
  if (key !== 'ArrowUp' && key !== 'ArrowDown') return undefined;
  const origin = from.getBoundingClientRect();
  const direction = key === 'ArrowDown' ? 1 : -1;
  let nearest: { tile: HTMLElement; distance: number } | undefined;
  for (const tile of tiles) {
    const { top, left } = tile.getBoundingClientRect();
    const ahead = (top - origin.top) * direction;
    const distance = ahead + Math.abs(left - origin.left);
    if (ahead > 1 && distance < (nearest?.distance ?? Infinity)) nearest = { tile, distance };
  }
  return nearest?.tile;
}
