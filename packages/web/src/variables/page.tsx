import './variables.css';
import type { WireVariableStub } from '@roost/shared/wire/variable';
import type { JSX } from 'preact';
import { useLocation } from 'preact-iso';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { Filtered } from '../parts/filter.tsx';
import { Ago, type Column, Empty, Loaded, Page, paths, Table } from '../parts/index.ts';
import { pageOf } from './address.ts';
import { NewVariable, Variable } from './variable.tsx';

export default function VariablesPage(): JSX.Element {
  const { url, query } = useLocation();
  const { path, namespace = 'default' } = query;
  if (path) return <Variable key={url} name={{ Namespace: namespace, Path: path }} />;
  return query.new && may('write-variables') ? <NewVariable /> : <Variables />;
}

function Variables(): JSX.Element {
  const live = useLive<WireVariableStub[]>('/vars?namespace=*', ['Variable']);
  const create = may('write-variables') && (
    <a class="button primary" href={`${paths.variables()}?new=true`}>
      New variable
    </a>
  );
  return (
    <Page title="Variables" actions={create}>
      <Loaded live={live}>
        {(variables) =>
          variables.length === 0 ? (
            <Empty>
              There are no variables. They hold settings and secrets for jobs' templates, and are stored encrypted.{' '}
              {create ? 'Create' : 'An admin can create'} one at <code>nomad/jobs/JOB</code>, which that job may read.
            </Empty>
          ) : (
            <Filtered rows={variables} noun="variables" placeholder="Path or namespace" wordsOf={wordsOf}>
              {(rows) => <Table columns={columns} rows={rows} keyOf={pageOf} />}
            </Filtered>
          )
        }
      </Loaded>
    </Page>
  );
}

function wordsOf({ Path, Namespace }: WireVariableStub): string[] {
  return [Path, Namespace];
}

const columns: readonly Column<WireVariableStub>[] = [
  { label: 'Path', cell: (variable) => <a href={pageOf(variable)}>{variable.Path}</a> },
  { label: 'Namespace', cell: ({ Namespace }) => Namespace },
  { label: 'Items', cell: ({ ItemCount }) => ItemCount },
  { label: 'Changed', cell: ({ ModifyTime }) => <Ago atMs={ModifyTime / 1e6} />, isNumeric: true },
];
