import { expect, test } from 'vitest';
import { seedAutopilotConfig } from '../../autopilot/config.ts';
import { Fleet } from '../../autopilot/testing/fleet.ts';
import { testApi } from '../testing/test-api.ts';

const configPath = '/v1/operator/autopilot/configuration';
const healthPath = '/v1/operator/autopilot/health';

async function apiOver(fleet: Fleet) {
  const servers = {
    list: () => fleet.hosts,
    async forceLeave(id: string) {
      fleet.hosts = fleet.hosts.filter((host) => host.id !== id);
    },
    removePeer: async (id: string) => fleet.set(id.slice(0, 1), { isVoter: false }),
    transferLeadership: async (id: string) => fleet.elect(id.slice(0, 1)),
  };
  const api = await testApi({ servers });
  fleet.nowMs = api.clock.nowMs();
  fleet.elect('a');
  fleet.ping(0);
  return api;
}

test('a lone server leads, and cannot be removed', async () => {
  const api = await testApi();
  expect(await api.get('/v1/status/leader')).toBe('127.0.0.1:4646');
  expect((await api.get('/v1/agent/members')).Members).toMatchObject([{ Name: 'one.global', Status: 'alive' }]);
  expect(await api.get(healthPath)).toMatchObject({ Healthy: true, FailureTolerance: 0 });
  expect((await api.send('/v1/agent/force-leave?node=one', { method: 'PUT' })).text).toMatch(/the only voter/);
  expect(await api.put('/v1/operator/raft/transfer-leadership?id=one')).toMatchObject({ Noop: true });
});

test('settings change one by one, under check-and-set, and a config file only seeds them', async () => {
  const api = await testApi();
  const seed = (minQuorum: number) =>
    api.cluster.execute((transaction) => seedAutopilotConfig(transaction, { minQuorum }));
  await seed(3);
  const { ModifyIndex } = await api.get(configPath);
  expect(await api.put(`${configPath}?cas=${ModifyIndex}`, { ServerStabilizationTime: '1.5s' })).toBe(true);
  expect(await api.put(`${configPath}?cas=${ModifyIndex}`, { MinQuorum: 1 })).toBe(false);
  await seed(5);
  expect(await api.get(configPath)).toMatchObject({
    MinQuorum: 3,
    ServerStabilizationTime: '1500ms',
    DeadServerThreshold: '10m',
  });
});

test.each([
  [{ LastContactThreshold: '200' }, /with its unit/],
  [{ LastContactThreshold: '0s' }, /at least 1ms/],
  [{ ServerStabilizationTime: '-1s' }, /cannot be negative/],
  [{ DeadServerThreshold: '5s' }, /lower failed_server_threshold/],
  [{ MinQuorum: -1 }, /min_quorum cannot be -1/],
  [{ MinQuorun: 3 }, /Did you mean "MinQuorum"/],
])('%j is refused with the fix', async (body, words) => {
  const api = await testApi();
  expect(await api.send(configPath, { body })).toMatchObject({ status: 400, text: expect.stringMatching(words) });
  expect((await api.get(configPath)).ModifyIndex).toBe(0);
});

test('health explains two servers, and the wait of the second', async () => {
  const fleet = new Fleet({ a: {} });
  fleet.join('b');
  const api = await apiOver(fleet);
  const { Notes, Servers } = await api.get(healthPath);
  expect(Notes.join()).toMatch(/Two servers are one voter and one standby/);
  expect(Servers[1].Waiting).toMatchObject({ Reason: 'stabilizing', TimeLeft: '10s' });
  expect(await api.get('/v1/status/peers')).toEqual(['a.test:4646']);
});

test.each([
  ['PUT', '/v1/agent/force-leave?node=b.global', /leave 1 of 2 voters healthy.*remove c first/s],
  ['DELETE', '/v1/operator/raft/peer?address=b.test:4646', /no majority/],
  ['DELETE', '/v1/operator/raft/peer?id=a', /it is the leader.*transfer-leadership/s],
  ['DELETE', '/v1/operator/raft/peer?id=d', /no vote to take/],
  ['DELETE', '/v1/operator/raft/peer?id=c-0', /not found/],
  ['PUT', '/v1/operator/raft/transfer-leadership?id=c', /does not answer/],
  ['PUT', '/v1/operator/raft/transfer-leadership?id=d', /only a voter can lead/],
])('with one of three voters down, %s %s is refused', async (method, path, words) => {
  const fleet = new Fleet({ a: {}, b: {}, c: { isDown: true } });
  fleet.join('d');
  const api = await apiOver(fleet);
  expect((await api.send(path, { method })).text).toMatch(words);
  expect(fleet.voters()).toEqual(['a', 'b', 'c']);
});

test('an operator removes a dead peer, demotes a live one, and moves the lead', async () => {
  const fleet = new Fleet({ a: {}, b: {}, c: {}, d: {}, e: { isDown: true } });
  const api = await apiOver(fleet);
  expect(await api.get(healthPath)).toMatchObject({ Healthy: false, FailureTolerance: 1 });
  await api.send('/v1/operator/raft/peer?id=e-012345', { method: 'DELETE' });
  await api.send('/v1/operator/raft/peer?id=d', { method: 'DELETE' });
  await api.put('/v1/operator/raft/transfer-leadership');
  const { Servers } = await api.get('/v1/operator/raft/configuration');
  expect(Servers).toMatchObject([{ Leader: false }, { Leader: true }, { Voter: true }, { Voter: false }]);
});
