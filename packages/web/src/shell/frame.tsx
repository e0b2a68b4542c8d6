import type { WireToken } from '@roost/shared/wire/token';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { token } from '../data/api.ts';
import { connection, followEvents, reconnectNow } from '../data/events.ts';
import { endSession } from '../data/session.ts';
import { useStore } from '../data/store.ts';
import { Badge, Icon, ToneIcon } from '../parts/badge.tsx';
import { paths } from '../parts/paths.ts';
import { Logo } from './logo.tsx';
import { Views } from './views.tsx';

/** `owns` matches the first segment after /ui/. */
const sections = [
  { label: 'Overview', href: paths.overview(), owns: /^$/, shape: 'M2 2h5v6H2zM9 2h5v3H9zM9 7h5v7H9zM2 10h5v4H2z' },
  {
    label: 'Jobs',
    href: paths.jobs(),
    owns: /^(jobs|run|edit|allocations)$/,
    shape: 'M8 1.5l6 3v7l-6 3-6-3v-7zM2 4.5l6 3 6-3M8 7.5v7',
  },
  {
    label: 'Nodes',
    href: paths.nodes(),
    owns: /^nodes$/,
    shape: 'M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5',
  },
  { label: 'Pools', href: paths.pools(), owns: /^pools$/, shape: 'M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3' },
  {
    label: 'Servers',
    href: paths.servers(),
    owns: /^servers$/,
    shape: 'M2 2h12v5H2zM2 9h12v5H2zM4.5 4.5h1M4.5 11.5h1',
  },
  {
    label: 'Services',
    href: paths.services(),
    owns: /^services$/,
    shape: 'M6 2h4v4H6zM1.5 10.5h4v4h-4zM10.5 10.5h4v4h-4zM8 6v2M3.5 10.5V8h9v2.5',
  },
  {
    label: 'Variables',
    href: paths.variables(),
    owns: /^variables$/,
    shape: 'M3 7h10v7H3zM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7M8 10v1',
  },
];

/** What surrounds every view, for as long as someone is signed in. */
export function Frame({ self }: { readonly self: WireToken }): JSX.Element {
  const { path } = useLocation();
  const main = useRef<HTMLElement>(null);
  useEffect(followEvents, []);
  const focusView = (): void => main.current?.focus({ preventScroll: true });
  const skip = (event: Event): void => {
    event.preventDefault();
    focusView();
  };
  return (
    <div class="frame">
      <header class="sidebar">
        {/* biome-ignore lint/a11y/useValidAnchor: it is a link, but must leave the view's URL alone. */}
        <a class="skip button" href="#view" onClick={skip}>
          Skip to content
        </a>
        <a class="brand" href={paths.overview()}>
          <Logo /> Roost
        </a>
        <nav aria-label="Main">
          {sections.map(({ label, href, owns, shape }) => (
            <a key={href} href={href} aria-current={owns.test(path.split('/')[2] ?? '') ? 'page' : undefined}>
              <Icon shape={shape} />
              {label}
            </a>
          ))}
        </nav>
        <div class="account">
          <ConnectionBadge />
          <p>
            <strong>{token() ? self.Name : 'Dev server'}</strong> <span class="muted">{self.Role}</span>
          </p>
          {token() && (
            <button type="button" onClick={leave}>
              Sign out
            </button>
          )}
        </div>
      </header>
      <main id="view" ref={main} tabIndex={-1}>
        <Disconnected />
        <Views onArrival={focusView} />
      </main>
    </div>
  );
}

/** The editor's unsent text survives a token that has expired, but not a person who leaves. */
function leave(): void {
  sessionStorage.clear();
  void endSession();
}

function ConnectionBadge(): JSX.Element {
  const { kind } = useStore(connection);
  if (kind === 'lost') return <Badge tone="warn">Offline</Badge>;
  return kind === 'live' ? <Badge tone="good">Live</Badge> : <Badge tone="idle">Connecting</Badge>;
}

function Disconnected(): JSX.Element | null {
  const current = useStore(connection);
  if (current.kind !== 'lost') return null;
  return (
    <div class="disconnected warn">
      <ToneIcon tone="warn" />
      <p role="alert">
        <strong>Disconnected since {new Date(current.sinceMs).toLocaleTimeString()}.</strong> {current.reason} What you
        see may be out of date. Reconnecting…
      </p>
      <button type="button" onClick={reconnectNow}>
        Try now
      </button>
    </div>
  );
}
