import type { WireJoinLine } from '@roost/shared/wire/overview';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { Command, Loaded } from '../parts/index.ts';

/** The line holds a secret, so it is not even fetched until someone asks. */
export function JoinLine(): JSX.Element {
  const [isShown, show] = useState(false);
  const live = useLive<WireJoinLine>(isShown ? '/agent/join-line' : undefined, []);
  if (!may('operator')) return <p>Ask an admin for the line that joins a host. The server prints it when it starts.</p>;
  return (
    <div class="stack">
      <p>Run one line on the host. Whoever has that line can join a host, so keep it private.</p>
      {isShown && (
        <Loaded live={live}>
          {({ Line, InstallLine }) => (
            <>
              <p>To install Roost there as a service:</p>
              <Command>{InstallLine}</Command>
              <p>If it has Roost already:</p>
              <Command>{Line}</Command>
            </>
          )}
        </Loaded>
      )}
      <div>
        <button type="button" onClick={() => show(!isShown)}>
          {isShown ? 'Hide' : 'Show'} the join line
        </button>
      </div>
    </div>
  );
}
