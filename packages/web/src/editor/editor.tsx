import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import type { JobName } from '../jobs/job-data.ts';
import { Action, paths } from '../parts/index.ts';
import { contentOf, type Draft, useDraft } from './draft.ts';
import { formatOf } from './format.ts';
import { PlannedChange } from './plan-view.tsx';
import { type Problem, problemOf, problemsIn } from './problems.ts';
import { SourceField } from './source-field.tsx';
import { check, type Plan, plan } from './submit.ts';
import { VariablesField } from './variables-field.tsx';
import './editor.css';

interface Props {
  /** Absent for a new job. */
  readonly opened?: JobName;
  readonly original: Draft;
}

/** A plan, or why there is none. It counts only while the text is what it was made from. */
interface Attempt {
  readonly content: string;
  readonly plan?: Plan;
  readonly problems?: readonly Problem[];
}

export function Editor({ opened, original }: Props): VNode {
  const { route } = useLocation();
  const drafting = useDraft(opened ? `${opened.Namespace}/${opened.ID}` : 'new', original);
  const { draft, isChanged } = drafting;
  const content = contentOf(draft);
  const checked = useProblems(draft, opened);
  const [latest, setAttempt] = useState<Attempt>();
  const attempt = latest?.content === content ? latest : undefined;
  const planned = attempt?.plan;

  const makePlan = async (): Promise<void> => {
    setAttempt(undefined);
    try {
      setAttempt({ content, plan: await plan(draft, opened) });
    } catch (error) {
      setAttempt({ content, problems: problemsIn(error) });
    }
  };
  const run = async ({ run: submit, changes }: Plan): Promise<void> => {
    try {
      await submit();
    } catch (error) {
      return setAttempt({ content, problems: problemsIn(error) });
    }
    drafting.discard();
    const [job, ...others] = changes.filter(({ Job }) => Job);
    route(job && others.length === 0 ? paths.job(job.Namespace, job.Name) : paths.jobs());
  };

  return (
    <>
      {isChanged && draft.baseIndex !== original.baseIndex && (
        <p class="notice warn" role="alert">
          This job has been changed since you began to edit it. Running your text may undo that change: the plan shows
          what would differ. To start from the job as it is now, discard your changes.
        </p>
      )}
      <div class="card stack">
        <SourceField
          text={draft.text}
          problems={attempt?.problems ?? checked}
          onChange={(text) => drafting.change({ text })}
        />
        {formatOf(draft.text) === 'hcl2' && <VariablesField drafting={drafting} />}
        <div class="row">
          <Action label="Plan" level="write" tone={planned ? undefined : 'primary'} run={makePlan} />
          {isChanged && (
            <Action
              label="Discard changes"
              level="write"
              confirm={`Go back to ${opened ? "the job's current text" : 'the example'}?`}
              run={async () => drafting.discard()}
            />
          )}
          <span class="muted">
            {isChanged ? 'Your changes stay in this tab until you run or discard them.' : 'Planning changes nothing.'}
          </span>
        </div>
      </div>
      {planned && <PlanCard plan={planned} run={() => run(planned)} />}
    </>
  );
}

function PlanCard({ plan: { changes }, run }: { readonly plan: Plan; run(): Promise<void> }): VNode {
  const card = useRef<HTMLElement>(null);
  useEffect(() => card.current?.focus(), []);
  return (
    <section class="section card plan" aria-label="Plan" tabIndex={-1} ref={card}>
      <h2>Plan</h2>
      {changes.map((change) => (
        <PlannedChange key={`${change.Kind}/${change.Namespace}/${change.Name}`} change={change} />
      ))}
      <div class="row">
        <Action label="Run" level="write" tone="primary" run={run} />
      </div>
    </section>
  );
}

const checkAfterMs = 700;

/** Asks the server whenever the typing pauses. */
function useProblems(draft: Draft, opened: JobName | undefined): readonly Problem[] {
  const [problems, setProblems] = useState<readonly Problem[]>([]);
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const found = await check(draft, opened).then(
        (notices) => notices.map((notice) => problemOf(notice, 'warning')),
        problemsIn,
      );
      if (isCurrent) setProblems(found);
    }, checkAfterMs);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [contentOf(draft)]);
  return problems;
}
