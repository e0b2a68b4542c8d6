import type { WireOverview } from '@roost/shared/wire/overview';
import { counted } from '@roost/shared/words';
import type { JSX } from 'preact';
import { may } from '../data/session.ts';
import { JoinLine } from '../nodes/join-line.tsx';
import { Badge, Command, paths, Section } from '../parts/index.ts';

export function FirstSteps({ counts }: { readonly counts: WireOverview['Counts'] }): JSX.Element {
  return (
    <Section title="Get started">
      <ol class="first-steps">
        <li>
          <h3>Join a host</h3>
          {counts.Nodes > 0 ? <Badge tone="good">{counted(counts.Nodes, 'node')} joined</Badge> : <JoinLine />}
        </li>
        <li>
          <h3>Run a job</h3>
          {may('write') ? (
            <>
              <p>Write or paste one here, or run a file from a terminal.</p>
              <a class="button primary" href={paths.run()}>
                Run a job
              </a>
              <Command>roost job run FILE</Command>
            </>
          ) : (
            <p>Your token cannot run jobs. Those that others run in its namespaces will show here.</p>
          )}
        </li>
      </ol>
    </Section>
  );
}
