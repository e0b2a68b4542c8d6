import type { WireSource } from '@roost/shared/wire/rollout';
import type { VNode } from 'preact';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { type JobName, jobRoute } from '../jobs/job-data.ts';
import { Command, Empty, Loaded, Page, paths, Section } from '../parts/index.ts';
import { Editor } from './editor.tsx';
import { example } from './example.ts';

const jobs = { label: 'Jobs', href: paths.jobs() };

export default function EditorPage({ namespace, job }: { readonly namespace?: string; readonly job?: string }): VNode {
  if (namespace && job) return <StoredJob name={{ Namespace: namespace, ID: job }} />;
  return (
    <Page title="Run a job" crumbs={[jobs]}>
      {may('write') ? (
        <Editor original={{ text: example, variables: '', flags: {}, baseIndex: 0 }} />
      ) : (
        <Empty>Your token may not run jobs. Sign in with one that may.</Empty>
      )}
    </Page>
  );
}

function StoredJob({ name }: { readonly name: JobName }): VNode {
  const { Namespace: namespace, ID: id } = name;
  const live = useLive<WireSource>(jobRoute(name, '/source'), ['Job'], { key: id });
  const mayWrite = may('write', namespace);
  return (
    <Page
      title={`${mayWrite ? 'Edit' : 'Source of'} ${id}`}
      crumbs={[jobs, { label: id, href: paths.job(namespace, id) }]}
    >
      <Loaded live={live}>
        {({ Source: text, Format, Variables: variables = '', VariableFlags, JobModifyIndex: baseIndex }) =>
          mayWrite && Format !== 'compose' ? (
            <Editor opened={name} original={{ text, variables, flags: VariableFlags ?? {}, baseIndex }} />
          ) : (
            <Section title="Source">
              {mayWrite && (
                <>
                  <p>
                    This is a Compose project, which needs the files around its own. Edit it in its folder, and then:
                  </p>
                  <Command>roost apply -f compose.yaml</Command>
                </>
              )}
              <pre>{text}</pre>
            </Section>
          )
        }
      </Loaded>
    </Page>
  );
}
