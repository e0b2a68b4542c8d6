import { expect, test } from 'vitest';
import { credentialHash, systemJob, testApi } from '../testing/test-api.ts';

test("a node is shown without its credential's hash", async () => {
  const api = await testApi();
  const id = await api.join('pi');
  await api.put('/v1/jobs', { Job: systemJob('dns') });
  for (const path of ['/v1/nodes', `/v1/node/${id}`, `/v1/node/${id}/allocations`]) {
    const { text } = await api.send(path);
    expect(text).toContain('"pi"');
    expect(text).not.toContain(credentialHash);
  }
});

test('an ineligible node is left out, and its placement says why', async () => {
  const api = await testApi();
  await api.join('a');
  await api.put(`/v1/node/${await api.join('b')}/eligibility`, { Eligibility: 'ineligible' });
  await api.put('/v1/jobs', { Job: systemJob('dns') });
  expect(await api.get('/v1/job/dns/placements?state=left-out')).toMatchObject([
    { NodeName: 'b', Reason: expect.stringContaining('eligible') },
  ]);
});

test('pages skip nothing when the list changes between them', async () => {
  const api = await testApi();
  const first = await api.join('a');
  for (const name of ['d', 'é', 'b']) await api.join(name);
  const page = await api.send('/v1/nodes?per_page=3');
  expect(page.body.map((node: any) => node.Name)).toEqual(['a', 'b', 'd']);
  await api.put(`/v1/node/${first}/purge`);
  const last = await api.send(`/v1/nodes?per_page=3&next_token=${page.headers['x-nomad-nexttoken']}`);
  expect(last.body).toMatchObject([{ Name: 'é' }]);
  expect(last.headers['x-nomad-nexttoken']).toBeUndefined();
});

test('a search finds what starts with a prefix, by kind', async () => {
  const api = await testApi();
  const id = await api.join('a');
  await api.put('/v1/jobs', { Job: systemJob(`${id}-job`) });
  await api.put('/v1/namespace', { Name: 'lab' });
  await api.put('/v1/jobs?namespace=lab', { Job: systemJob(`${id}-hidden`) });
  const { Matches } = await api.put('/v1/search', { Prefix: id, Context: 'all' });
  expect(Matches).toEqual({ node_pools: [], nodes: [id], jobs: [`${id}-job`], allocs: [], deployment: [], evals: [] });
});
