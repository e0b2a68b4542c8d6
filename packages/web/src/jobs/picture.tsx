import type { WirePlacement } from '@roost/shared/wire/job';
import { Component, type JSX, type TargetedKeyboardEvent } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { paths } from '../parts/paths.ts';
import { byName, describeTile, groupBy, looks, type TileState, tileAfter } from './tiles.ts';
import './picture.css';

/** Past this many, tiles are too small for a name. */
const mostNamed = 48;

interface Props {
  readonly group: string;
  readonly placements: readonly WirePlacement[];
  readonly version: number;
}

/** One group's tiles, by zone. The whole picture is one tab stop, and the arrow keys move within it. */
export function Picture({ group, placements, version }: Props): JSX.Element {
  const [chosenKey, choose] = useState<string>();
  const zones = useMemo(() => {
    const sorted = placements.toSorted((a, b) => byName(a.NodeName, b.NodeName));
    const seen = new Map<string, number>();
    // Keyed by place and not by allocation, so that a tile keeps the focus when its allocation is replaced.
    const tiles = sorted.map((placement) => {
      const nth = seen.get(placement.NodeID) ?? 0;
      seen.set(placement.NodeID, nth + 1);
      return { id: `${placement.NodeID}/${nth}`, placement, label: describeTile(placement) };
    });
    return groupBy(tiles, ({ placement }) => placement.Datacenter);
  }, [placements]);
  const all = zones.flatMap(([, tiles]) => tiles);
  const chosen = all.find(({ id }) => id === chosenKey);
  const stop = chosen ?? all[0];
  const isDense = placements.length > mostNamed;
  const point = ({ target }: Event): void => {
    const id = (target as HTMLElement).closest('a')?.dataset.tile;
    if (id) choose(id);
  };

  const drawing = useMemo(
    () => (
      <>
        <Legend placements={placements} version={version} />
        <nav class="zones" aria-label={`Tiles of ${group}`} onKeyDown={move} onFocusIn={point}>
          {zones.map(([zone, tiles]) => (
            <div class="zone" key={zone}>
              <h3>{zone}</h3>
              <div class="tiles">
                {tiles.map((tile) => (
                  <Tile key={tile.id} {...tile} version={version} isStop={tile === stop} isDense={isDense} />
                ))}
              </div>
            </div>
          ))}
        </nav>
      </>
    ),
    [zones, stop, version],
  );
  return (
    <div class={isDense ? 'picture dense' : 'picture'}>
      {drawing}
      <p class="caption">{chosen?.label ?? 'Each tile leads to its allocation. The arrow keys move between them.'}</p>
    </div>
  );
}

function move(event: TargetedKeyboardEvent<HTMLElement>): void {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const next = tileAfter([...event.currentTarget.querySelectorAll('a')], event.target as HTMLElement, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
}

interface TileProps {
  readonly id: string;
  readonly placement: WirePlacement;
  readonly label: string;
  readonly version: number;
  readonly isStop: boolean;
  readonly isDense: boolean;
}

/** A class for the sake of `shouldComponentUpdate`: few of a thousand tiles change at a time. */
class Tile extends Component<TileProps> {
  override shouldComponentUpdate(next: TileProps): boolean {
    const { props } = this;
    const shown = ['label', 'version', 'isStop', 'isDense'] as const;
    return shown.some((name) => props[name] !== next[name]) || props.placement.AllocID !== next.placement.AllocID;
  }

  render({ id, placement, label, version, isStop, isDense }: TileProps): JSX.Element {
    const { AllocID, NodeID, NodeName, JobVersion, State, Canary } = placement;
    const { sign, word } = looks[State];
    const shownVersion = JobVersion === null ? '' : `v${JobVersion}`;
    return (
      <a
        class={`tile ${classesOf(State, JobVersion, version)}${Canary ? ' is-canary' : ''}`}
        href={AllocID ? paths.allocation(AllocID) : paths.node(NodeID)}
        aria-label={isDense ? label : undefined}
        title={label}
        tabIndex={isStop ? 0 : -1}
        data-tile={id}
      >
        {isDense ? (
          `${sign}\n${shownVersion}`
        ) : (
          <>
            <b>{NodeName}</b>
            <span class="tile-version">{shownVersion}</span>
            <span>
              <span aria-hidden="true">{sign}</span> {word}
            </span>
            <span class="tile-canary">{Canary && 'canary'}</span>
          </>
        )}
      </a>
    );
  }
}

function classesOf(state: TileState, version: number | null, current: number): string {
  return `is-${state} ${version === current ? 'is-current' : 'is-old'}`;
}

function Legend({ placements, version }: Omit<Props, 'group'>): JSX.Element {
  const kinds = groupBy(placements, ({ JobVersion, State }) =>
    JobVersion === null ? `${looks[State].word}, with no allocation` : `v${JobVersion} ${looks[State].word}`,
  );
  const canaries = placements.filter(({ Canary }) => Canary).length;
  return (
    <ul class="legend" aria-label="Legend">
      {kinds.map(([name, alike]) => {
        const [{ State, JobVersion }] = alike;
        return (
          <li key={name}>
            <span class={`tile ${classesOf(State, JobVersion, version)}`} aria-hidden="true">
              {looks[State].sign}
            </span>
            {name}: <b>{alike.length}</b>
          </li>
        );
      })}
      {canaries > 0 && (
        <li>
          <span class="tile is-canary" aria-hidden="true" />
          canary: <b>{canaries}</b>
        </li>
      )}
    </ul>
  );
}
