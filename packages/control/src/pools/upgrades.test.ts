import { compareVersions } from '@roost/shared/upgrade';
import { roostVersion } from '@roost/shared/version';
import { expect, test } from 'vitest';
import { registerNode } from '../commands/nodes.ts';
import { desiredSetFor } from '../state/desired-set.ts';
import { pausePool, retryNodes, rollBackPool, skipNodes } from './steer.ts';
import { PoolCluster } from './testing/pool-cluster.ts';
import { upgradePool } from './upgrades.ts';

const old = '0.0.1';
const program = { keptVersions: [], isOnTrial: false, trialMs: 90_000 };
const sha256 = 'a'.repeat(64);

/** The story plays the agents' part in upgrades. */
class Site extends PoolCluster {
  constructor(names: string[]) {
    super(names, { agentVersion: old, program });
  }

  upgrade(pool = 'default', version = roostVersion) {
    this.do((transaction) => upgradePool(transaction, pool, { version, sha256 }));
  }

  order(name: string) {
    return desiredSetFor(this.state, name).upgradeOrder;
  }

  say(name: string, facts: object) {
    const node = this.state.node(name);
    this.do((transaction) => registerNode(transaction, name, node.credentialHash, { ...node, ...facts }));
  }

  pass(name: string) {
    const keptVersions = [this.state.node(name).agentVersion];
    this.say(name, { agentVersion: this.order(name).version, program: { ...program, keptVersions } });
  }

  fail(name: string) {
    const failure = { attemptId: this.order(name).attemptId, reason: 'it crashed', output: '' };
    this.say(name, { program: { ...program, failure } });
  }
}

test('versions are in the order of semver', () => {
  const sorted = ['0.9.0', '0.10.0-rc.2', '0.10.0-rc.10', '0.10.0', '0.10.1', '1.0.0'];
  expect(sorted.toReversed().sort(compareVersions)).toEqual(sorted);
  expect(compareVersions('1.0.0+a-b', '1.0.0')).toBe(0);
});

test('nodes are upgraded in turn, a trial does not count, and a failure halts the rest', () => {
  const site = new Site(['a', 'b', 'c']);
  site.upgrade();
  expect(site.order('a')).toMatchObject({ version: roostVersion, sha256 });
  site.say('a', { agentVersion: roostVersion, program: { ...program, isOnTrial: true } });
  expect([site.busy(), site.status().UpdatedMachineCount]).toEqual([['a'], 0]);
  site.pass('a');
  site.fail('b');
  expect(site.notes()).toContain(`b is degraded at the upgrade step: it crashed, so it runs ${old} as before.`);
  expect([site.order('b'), site.order('c')]).toEqual([undefined, undefined]);

  site.do((transaction) => skipNodes(transaction, 'default'));
  site.pass('c');
  expect(site.status()).toMatchObject({ Updated: true, UpdatedMachineCount: 2, TargetVersion: roostVersion });
});

test('a later pool waits until its canary has been given the version, and has reached it', () => {
  const site = new Site(['a', 'b']);
  site.labelPool('canary', ['a']);
  site.pool('default', { after: ['canary'] });
  site.upgrade();
  expect(site.busy()).toEqual([]);
  expect(site.notes()).toContain('roost pool upgrade canary');
  site.upgrade('canary');
  expect(site.busy()).toEqual(['a']);
  site.pass('a');
  expect(site.busy()).toEqual(['b']);
});

test('a node that cannot be upgraded says why, and one that is new enough needs no consent', () => {
  const site = new Site([]);
  site.join('closed', { agentVersion: old, program, consents: [] });
  site.join('ancient', { agentVersion: old, consents: ['upgrades'] });
  site.join('ahead', { agentVersion: '999.0.0', program, consents: [] });
  site.upgrade();
  expect(Object.fromEntries(site.progress().Nodes.map((node) => [node.Name, `${node.State} ${node.Reason}`]))).toEqual({
    closed: expect.stringMatching(/^blocked .*--allow upgrades/),
    ancient: expect.stringMatching(/^blocked .*by hand/),
    ahead: 'updated ',
  });
});

test('a version that the server no longer has blocks a node, and the server cannot lower a pool', () => {
  const site = new Site(['a']);
  site.upgrade('default', '999.0.0');
  expect(site.notes()).toContain(`it needs Roost 999.0.0, and the server has only ${roostVersion}`);
  expect(() => site.upgrade()).toThrow('999.0.0, which is newer');
});

test('a rollback returns to what each node had, and new host configs do not end that', () => {
  const site = new Site(['a']);
  site.join('by-hand', { agentVersion: roostVersion, program, consents: ['host_updates'] });
  site.upgrade();
  site.pass('a');
  site.do((transaction) => rollBackPool(transaction, 'default'));
  expect(site.order('a')).toMatchObject({ version: old, sha256: undefined });
  site.pass('a');
  expect(site.status().Updated).toBe(true);

  site.configure('hello', { reboot: 'never' });
  site.finish();
  expect(site.progress().Nodes.map(({ Version }) => Version)).toEqual([old, roostVersion]);
});

test('a rollback after a second try does not return to the version that was taken back', () => {
  const site = new Site([]);
  site.upgrade('default', '0.0.5');
  site.do((transaction) => rollBackPool(transaction, 'default'));
  site.upgrade();
  site.do((transaction) => rollBackPool(transaction, 'default'));
  expect(site.status().TargetVersion).toBe('');
});

test('a node with both to do is upgraded first, and its retry starts no host update in a paused pool', () => {
  const site = new Site(['a']);
  site.pool('default', { isPaused: true });
  site.configure('hello', { reboot: 'never' });
  site.upgrade();
  site.do((transaction) => pausePool(transaction, 'default', false));
  site.fail('a');
  site.do((transaction) => pausePool(transaction, 'default', true));
  site.say('a', { agentVersion: roostVersion });
  site.do((transaction) => retryNodes(transaction, 'default'));
  expect(site.busy()).toEqual([]);

  site.do((transaction) => pausePool(transaction, 'default', false));
  site.finish();
  expect(site.having('hello')).toEqual(['a']);
});
