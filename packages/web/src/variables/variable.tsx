import type { WireNamespace } from '@roost/shared/wire/namespace';
import type { WireVariable, WireVariableStub } from '@roost/shared/wire/variable';
import { counted } from '@roost/shared/words';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { asApiError, get, put, remove } from '../data/api.ts';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { Action, Ago, Empty, Facts, Loaded, Page, paths, Section } from '../parts/index.ts';
import { apiPathOf, listPathOf, pageOf, type VariableName } from './address.ts';
import { ItemsForm } from './items-form.tsx';
import type { Items } from './rows.ts';

const crumbs = [{ label: 'Variables', href: paths.variables() }];

export function Variable({ name }: { readonly name: VariableName }): JSX.Element {
  const { route } = useLocation();
  // The list has no values, so nothing secret reaches the page until someone asks.
  const listed = useLive<WireVariableStub[]>(listPathOf(name), ['Variable']);
  const [opened, open] = useState<WireVariable>();
  const stub = listed.value?.find(({ Path }) => Path === name.Path);
  const rights = { level: 'write-variables', namespace: name.Namespace } as const;
  const actions = stub && !opened && (
    <>
      <Action {...rights} label="Edit" run={() => get<WireVariable>(apiPathOf(name)).then(open)} />
      <Action
        {...rights}
        label="Delete"
        tone="danger"
        confirm={`Delete “${name.Path}” and its ${counted(stub.ItemCount, 'item')}? This cannot be undone.`}
        run={() => remove(apiPathOf(name, stub.ModifyIndex)).then(() => route(paths.variables()))}
      />
    </>
  );
  return (
    <Page title={name.Path} crumbs={crumbs} actions={actions}>
      {opened ? (
        <Editor opened={opened} onClose={() => open(undefined)} />
      ) : (
        <Loaded live={listed}>
          {() =>
            stub ? (
              <Values stub={stub} />
            ) : (
              <Empty>
                The namespace “{name.Namespace}” has no such variable.{' '}
                <a href={paths.variables()}>See those there are</a>
              </Empty>
            )
          }
        </Loaded>
      )}
    </Page>
  );
}

function Values({ stub }: { readonly stub: WireVariableStub }): JSX.Element {
  const [isShown, show] = useState(false);
  const live = useLive<WireVariable>(isShown ? apiPathOf(stub) : undefined, ['Variable'], { key: stub.Path });
  const toggle = may('read-variables', stub.Namespace) && (
    <button type="button" onClick={() => show(!isShown)}>
      {isShown ? 'Hide' : 'Reveal'}
    </button>
  );
  return (
    <Section title={counted(stub.ItemCount, 'item')} actions={toggle}>
      {isShown ? (
        <Loaded live={live}>
          {({ Items }) => (
            <dl class="variable-items">
              {Object.entries(Items).map(([key, value]) => (
                <div key={key}>
                  <dt class="mono">{key}</dt>
                  <dd>
                    <pre>{value}</pre>
                  </dd>
                </div>
              ))}
            </dl>
          )}
        </Loaded>
      ) : (
        <Empty>
          {toggle
            ? 'Its items are hidden until you reveal them.'
            : 'Only an admin of its namespace can read its items.'}
        </Empty>
      )}
      <Facts
        facts={[
          ['Namespace', stub.Namespace],
          ['Created', <Ago key="created" atMs={stub.CreateTime / 1e6} />],
          ['Changed', <Ago key="changed" atMs={stub.ModifyTime / 1e6} />],
        ]}
      />
    </Section>
  );
}

/** Someone else's change that refused a save. */
interface Clash {
  readonly index: number;
  readonly isOverruled: boolean;
}

function Editor({ opened, onClose }: { readonly opened: WireVariable; readonly onClose: () => void }): JSX.Element {
  const [clash, setClash] = useState<Clash>();
  const save = async (items: Items): Promise<void> => {
    if (await store(opened, clash?.isOverruled ? clash.index : opened.ModifyIndex, items)) return onClose();
    // The page's own list may not have heard of the change yet.
    const listed = await get<WireVariableStub[]>(listPathOf(opened));
    setClash({ index: listed.find(({ Path }) => Path === opened.Path)?.ModifyIndex ?? 0, isOverruled: false });
    throw new Error('Someone changed or deleted this variable after you opened it, so nothing was saved.');
  };
  return (
    <Section title="Edit">
      <ItemsForm items={opened.Items} label="Save" save={save} onCancel={onClose} />
      {clash && (
        <label class="row">
          <input
            type="checkbox"
            checked={clash.isOverruled}
            onChange={({ currentTarget }) => setClash({ ...clash, isOverruled: currentTarget.checked })}
          />
          Save mine over their change
        </label>
      )}
    </Section>
  );
}

export function NewVariable(): JSX.Element {
  const { route } = useLocation();
  const { value = [] } = useLive<WireNamespace[]>('/namespaces', []);
  const namespaces = value.map(({ Name }) => Name).filter((each) => may('write-variables', each));
  const [chosen, choose] = useState<string>();
  const [Path, setPath] = useState('');
  const Namespace = chosen ?? (may('write-variables', 'default') ? 'default' : (namespaces[0] ?? ''));
  const create = async (items: Items): Promise<void> => {
    const name = { Namespace, Path: Path.trim() };
    if (!(await store(name, 0, items))) {
      throw new Error(`There is already a variable at “${name.Path}”. Choose another path, or edit that one.`);
    }
    route(pageOf(name));
  };
  return (
    <Page title="New variable" crumbs={crumbs}>
      <div class="card">
        <ItemsForm items={{ '': '' }} label="Create" save={create} onCancel={() => route(paths.variables())}>
          <div class="variable-row">
            <label class="field">
              Namespace
              <select value={Namespace} onChange={({ currentTarget }) => choose(currentTarget.value)}>
                {namespaces.map((each) => (
                  <option key={each}>{each}</option>
                ))}
              </select>
            </label>
            <label class="field">
              Path
              <input
                required
                placeholder="nomad/jobs/JOB"
                autocapitalize="off"
                spellcheck={false}
                value={Path}
                onInput={({ currentTarget }) => setPath(currentTarget.value)}
              />
            </label>
          </div>
        </ItemsForm>
      </div>
    </Page>
  );
}

/** False after a clash, which the server words in indexes that mean nothing on a page. */
async function store(name: VariableName, cas: number, items: Items): Promise<boolean> {
  try {
    await put(apiPathOf(name, cas), { Items: items });
    return true;
  } catch (error) {
    if (asApiError(error).wire.Code === 'conflict') return false;
    throw error;
  }
}
