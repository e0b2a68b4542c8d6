import { expect, test } from 'vitest';
import { systemJob, testApi } from '../testing/test-api.ts';

const manifest = (apiVersion: string, kind: string, metadata: object, rest: object = {}) =>
  `${JSON.stringify({ apiVersion, kind, metadata, ...rest })}\n`;
const namespace = (name: string) => manifest('v1', 'Namespace', { name });
const secret = (name: string, metadata = {}) =>
  manifest('v1', 'Secret', { name, ...metadata }, { stringData: { password: 'hunter2' } });
const service = (name: string, targetPort = 8080, metadata = {}) =>
  manifest(
    'v1',
    'Service',
    { name, ...metadata },
    { spec: { selector: { app: name }, ports: [{ port: 80, targetPort }] } },
  );

function deployment(name: string, { image = 'web:1', metadata = {}, ...spec }: Record<string, any> = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image, ports: [{ containerPort: 8080 }] }] } };
  const rest = { spec: { selector: { matchLabels: labels }, template, ...spec } };
  return manifest('apps/v1', 'Deployment', { name, ...metadata }, rest);
}

const requestOf = (documents: string[], options = {}) => ({
  Files: [{ Name: 'app.yaml', Text: documents.join('---\n') }],
  ...options,
});
const linesOf = ({ Results }: any) => Results.map((each: any) => `${each.Kind} ${each.Name} ${each.Outcome}`);

async function applying() {
  const api = await testApi();
  const apply = (documents: string[], options = {}) => api.put('/v1/apply', requestOf(documents, options));
  return {
    ...api,
    apply,
    outcomes: async (documents: string[], options = {}) => linesOf(await apply(documents, options)),
    refusal: async (documents: string[], options = {}) =>
      (await api.send('/v1/apply', { body: requestOf(documents, options) })).text,
    jobs: async () => (await api.get('/v1/jobs?namespace=*')).map(({ ID }: any) => ID).sort(),
    async prunable(setName: string, documents: string[]) {
      const lines = linesOf(await apply(documents, { Set: setName, Prune: true, DryRun: true }));
      return lines.filter((line: string) => line.endsWith('pruned'));
    },
  };
}

test('documents apply in any order, say what became of each, and leave no secret in the store', async () => {
  const { outcomes, get, store, join, obey } = await applying();
  await join('a', { address: '192.0.2.1' });
  const metadata = { namespace: 'lab' };
  const rest = [service('web', 8080, metadata), secret('db', metadata), namespace('lab')];
  const first = [deployment('web', { metadata }), ...rest];
  const created = ['Deployment web created', 'Service web created', 'Secret db created', 'Namespace lab created'];
  expect(await outcomes(first, { DryRun: true })).toEqual(created);
  expect(await outcomes(first)).toEqual(created);
  await obey();
  const unchanged = created.map((line) => line.replace('created', 'unchanged'));
  expect(await outcomes(first)).toEqual(unchanged);
  const [frontend] = await get('/v1/frontends?namespace=lab');
  expect(frontend.Ports[0].Endpoints).toMatchObject([{ Address: '192.0.2.1' }]);
  expect(await outcomes([deployment('web', { metadata, image: 'web:2' }), ...rest])).toEqual(
    unchanged.with(0, 'Deployment web configured'),
  );
  expect(JSON.stringify(await store.load())).not.toContain('hunter2');
});

test('one bad document keeps all from applying, and is named by file and line', async () => {
  const { apply, refusal, jobs, get } = await applying();
  const lost = deployment('lost', { metadata: { namespace: 'nope' } });
  expect(await refusal([secret('db'), deployment('web'), lost])).toMatch(/^app.yaml:5:\d+: Namespace "nope" not found/);
  expect(await refusal([deployment('web'), deployment('web')])).toMatch(/^app.yaml:3:.*app.yaml:1/);
  expect([await jobs(), await get('/v1/vars')]).toEqual([[], []]);
  await apply([secret('db')]);
  expect(await refusal([deployment('web'), secret('db')], { Mode: 'create' })).toMatch(/^app.yaml:3:.*already exists/);
  expect(await jobs()).toEqual([]);
});

test('a manifest without replicas keeps the count, and one that is paused holds its change', async () => {
  const { apply, get } = await applying();
  const group = async () => (await get('/v1/job/web')).TaskGroups[0];
  await apply([deployment('web', { replicas: 3 })]);
  const { Notices } = await apply([deployment('web', { image: 'web:2', paused: true })]);
  expect(Notices).toContainEqual(expect.objectContaining({ Message: expect.stringMatching(/its change is held/) }));
  expect(await group()).toMatchObject({ Count: 3, Tasks: [{ Config: { image: 'web:1' } }] });
  await apply([deployment('web', { image: 'web:2', paused: false })]);
  expect(await group()).toMatchObject({ Count: 3, Tasks: [{ Config: { image: 'web:2' } }] });
});

test('a Service keeps its address, and opens a port that the pod does not declare', async () => {
  const { apply, outcomes, get, join, obey } = await applying();
  await join('a');
  const [, { Address }] = (await apply([deployment('web'), service('web')])).Results;
  const { Results, Notices } = await apply([service('web', 9090)]);
  expect(Results).toMatchObject([{ Outcome: 'configured', Address }]);
  expect(Notices).toMatchObject([{ Message: expect.stringMatching(/"web" does not declare/) }]);
  await obey();
  expect((await get('/v1/frontend/web')).Ports[0].Endpoints).toHaveLength(1);
  expect(await outcomes([deployment('web')])).toEqual(['Deployment web unchanged']);
});

test("a prune removes only the set's own resources, and no more than was shown", async () => {
  const { apply, outcomes, prunable, refusal, put, jobs } = await applying();
  const home = 'pi:/home/apps';
  await put('/v1/jobs', { Job: systemJob('dns') });
  await apply([deployment('other')], { Set: 'pi:/srv/apps' });
  await apply([deployment('web'), deployment('old'), deployment('remade'), deployment('taken')], { Set: home });
  await put('/v1/apply/delete', { Resources: [{ Kind: 'Deployment', Namespace: 'default', Name: 'remade' }] });
  await apply([deployment('remade')]);
  await apply([deployment('taken')], { Set: 'pi:/srv/apps' });
  expect(await prunable(home, [deployment('web')])).toEqual(['Deployment old pruned']);

  await apply([deployment('late')], { Set: home });
  expect(await refusal([deployment('web')], { Set: home, Prune: true })).toMatch(/needs "PruneOnly"/);
  const PruneOnly = ['old', 'other'].map((Name) => ({ Kind: 'Deployment', Namespace: 'default', Name }));
  expect(await outcomes([deployment('web')], { Set: home, Prune: true, PruneOnly })).toContain('Deployment old pruned');
  expect(await jobs()).toEqual(['dns', 'late', 'other', 'remade', 'taken', 'web']);
});

test('a folder that has moved still prunes, and one that merely shares a file does not', async () => {
  const { apply, prunable } = await applying();
  const [a, b, c] = [deployment('a'), deployment('b'), deployment('c')];
  await apply([a, b, c], { Set: 'pi:/home/apps' });
  expect(await prunable('laptop:/src/apps', [a, b])).toEqual(['Deployment c pruned']);
  expect(await prunable('laptop:/src/apps', [a])).toEqual([]);
  const { Results, Notices } = await apply([a, b], { Set: 'pi:/home/trial', Prune: true, DryRun: true });
  expect(Results).toHaveLength(2);
  expect(Notices).toMatchObject([{ Hint: expect.stringContaining('-set pi:/home/apps') }]);
});

test('a prune spares a namespace with other things in it, and deleting one takes them along', async () => {
  const { apply, prunable, put, send, get, jobs } = await applying();
  const metadata = { namespace: 'lab' };
  await apply([namespace('lab'), secret('db', metadata), deployment('web')], { Set: 'apps' });
  expect(await prunable('apps', [deployment('web')])).toEqual(['Secret db pruned', 'Namespace lab pruned']);
  await apply([deployment('guest', { metadata }), service('guest', 8080, metadata)]);
  expect(await prunable('apps', [deployment('web')])).toEqual(['Secret db pruned']);
  const pruned = await apply([deployment('web')], { Set: 'apps', Prune: true, PruneOnly: [] });
  expect(pruned.Notices).toContainEqual(expect.objectContaining({ Message: expect.stringContaining('"lab"') }));

  const Resources = [
    { Kind: 'Namespace', Namespace: 'lab', Name: 'lab' },
    { Kind: 'DaemonSet', Namespace: 'default', Name: 'web' },
  ];
  expect((await send('/v1/apply/delete', { body: { Resources } })).text).toMatch(/DaemonSet "web" not found/);
  expect(await jobs()).toEqual(['guest', 'web']);
  expect(linesOf(await put('/v1/apply/delete', { Resources, IgnoreNotFound: true }))).toEqual([
    'Namespace lab deleted',
  ]);
  const left = [await jobs(), await get('/v1/vars?namespace=*'), await get('/v1/frontends?namespace=*')];
  expect(left).toEqual([['web'], [], []]);
});
