import { describe, expect, test } from 'vitest';
import { Fleet } from './testing/fleet.ts';

const three = { a: {}, b: {}, c: {} };
const zoned = { a1: { zone: 'a' }, b1: { zone: 'b' }, c1: { zone: 'c' } };
const down = { isDown: true };
const up = { isDown: false };

describe('growth', () => {
  test('a second server stands by, and a third makes three voters once it is stable', () => {
    const fleet = new Fleet({ a: {} });
    fleet.join('b');
    expect(fleet.run(60)).toEqual([]);
    expect(fleet.waitOf('b')?.kind).toBe('unpaired');
    fleet.join('c');
    expect(fleet.run(4)).toEqual([]);
    expect(fleet.waitOf('c')).toMatchObject({ leftMs: 7000, message: 'It must stay healthy for another 7s.' });
    expect(fleet.run(8)).toEqual(['promote b', 'promote c']);
  });

  test('a new leader finishes a growth that stopped at four voters', () => {
    const fleet = new Fleet({ ...three, d: {} });
    fleet.join('e');
    expect(fleet.run(60)).toEqual(['promote e']);
  });

  test.each([
    ['silence', down, /does not answer/],
    ['a slow answer', { answer: { tookMs: 201 } }, /201ms to answer, and last_contact_threshold is 200ms/],
    ['lag', { answer: { lag: 251 } }, /251 revisions behind, and max_trailing_logs is 250/],
  ])('a newcomer that flaps by %s is never promoted', (_, fault, words) => {
    const fleet = new Fleet({ a: {} });
    fleet.join('b');
    fleet.join('c');
    for (let round = 0; round < 10; round++) {
      fleet.set('c', { ...up, answer: { tookMs: 200, lag: 250 } });
      fleet.run(10);
      expect(fleet.waitOf('c')?.kind).toBe('stabilizing');
      fleet.set('c', fault);
      fleet.run(1);
    }
    expect(fleet.steps).toEqual([]);
    expect(fleet.waitOf('c')?.message).toMatch(words);
  });

  test('a server without etcd does not count, and is told how to get it', () => {
    const fleet = new Fleet({ a: {} });
    fleet.join('b');
    fleet.join('c', { answer: { etcdProblem: 'Install it: apt install etcd-server' } });
    expect(fleet.run(60)).toEqual([]);
    expect(fleet.waitOf('c')?.message).toBe('It cannot vote without etcd. Install it: apt install etcd-server');
  });
});

describe('failure', () => {
  test('a failed voter is replaced even with cleanup off, and does not take its vote back', () => {
    const fleet = new Fleet(three, { cleansUpDeadServers: false });
    fleet.join('d');
    fleet.run(20);
    fleet.set('b', down);
    expect(fleet.run(29)).toEqual([]);
    expect(fleet.run(700)).toEqual(['demote b', 'promote d']);
    fleet.set('b', up);
    expect(fleet.run(60)).toEqual([]);
  });

  test('every failed voter is demoted before anybody is promoted', () => {
    const fleet = new Fleet({ ...three, d: down, e: down });
    fleet.join('f');
    fleet.join('g');
    expect(fleet.run(60)).toEqual(['demote d', 'demote e', 'promote f', 'promote g']);
  });

  test('a slow voter keeps its vote, and one whose etcd stays down does not', () => {
    const fleet = new Fleet({ ...three, b: { answer: { tookMs: 900 } } });
    fleet.join('d');
    expect(fleet.run(700)).toEqual([]);
    fleet.set('b', { answer: { isMemberDown: true } });
    expect(fleet.run(700)).toEqual(['demote b', 'promote d']);
  });

  test('a voter that reboots for a host update has until it is dead', () => {
    const fleet = new Fleet({ ...three, b: { ...down, isRebooting: true } });
    fleet.join('d');
    expect(fleet.run(599)).toEqual([]);
    expect(fleet.waitOf('d')?.message).toMatch(/b is rebooting for a host update/);
    expect(fleet.run(5)).toEqual(['demote b', 'promote d', 'remove b']);
  });

  test('servers that reboot one after another all stay', () => {
    const fleet = new Fleet(three);
    for (const [name, leader] of Object.entries({ a: 'b', b: 'c', c: 'a' })) {
      fleet.elect(leader);
      fleet.set(name, down);
      fleet.run(120);
      fleet.set(name, up);
      fleet.run(15);
    }
    expect(fleet.steps).toEqual([]);
  });

  test('when one is dead, three voters stay two, and five become three', () => {
    expect(new Fleet({ ...three, c: down }).run(700)).toEqual(['remove c']);
    expect(new Fleet({ ...three, d: {}, e: down }).run(700)).toEqual(['remove e', 'demote b']);
  });

  test('min_quorum holds a dead voter until another server has come', () => {
    const fleet = new Fleet({ ...three, c: down }, { minQuorum: 3 });
    expect(fleet.run(700)).toEqual([]);
    fleet.join('d');
    expect(fleet.run(20)).toEqual(['demote c', 'promote d', 'remove c']);
  });
});

describe('zones', () => {
  const withStandbys = () => {
    const fleet = new Fleet(zoned, { usesRedundancyZones: true });
    for (const zone of ['a', 'b', 'c']) fleet.join(`${zone}2`, { zone });
    expect(fleet.run(20)).toEqual([]);
    return fleet;
  };

  test("a zone's own standby replaces its voter", () => {
    const fleet = withStandbys();
    expect(fleet.waitOf('c2')?.message).toMatch(/Five voters need five zones/);
    fleet.join('0', { zone: 'd' });
    fleet.set('c1', down);
    expect(fleet.run(60)).toEqual(['demote c1', 'promote c2']);
  });

  test('another zone fills in for one that failed, until it is back', () => {
    const fleet = withStandbys();
    fleet.set('c1', down);
    fleet.set('c2', down);
    expect(fleet.run(60)).toEqual(['demote c1', 'promote a2']);
    fleet.set('c2', up);
    expect(fleet.run(60)).toEqual(['promote c2', 'demote a2']);
  });

  test('an upgrade waits for a newer server in every voting zone', () => {
    const fleet = new Fleet(zoned, { usesRedundancyZones: true });
    for (const name of ['a2', 'a3', 'b2']) fleet.join(name, { zone: name[0], version: '1.8.0' });
    expect(fleet.run(60)).toEqual([]);
    expect(fleet.waitOf('a2')?.message).toMatch(/waits for a newer server in zone "c"/);
    fleet.join('c2', { zone: 'c', version: '1.8.0' });
    fleet.run(60);
    expect(fleet.voters()).toEqual(['a2', 'b2', 'c2']);
  });
});

describe('upgrades', () => {
  const turns = ['promote x', 'demote b', 'promote y', 'demote c', 'promote z', 'transfer-leadership x', 'demote a'];

  test('three 1.8 servers take over from three 1.7 ones in turns, and the old can be destroyed', () => {
    const fleet = new Fleet(three);
    for (const name of ['x', 'y']) fleet.join(name, { version: '1.8.0' });
    expect(fleet.run(60)).toEqual([]);
    expect(fleet.waitOf('x')?.message).toMatch(/waits for 1 more stable server/);
    fleet.join('z', { version: '1.8.0' });
    expect(fleet.run(120)).toEqual(turns);
    expect(fleet.waitOf('a')?.kind).toBe('older');
    for (const name of ['a', 'b', 'c']) fleet.set(name, down);
    expect(fleet.run(700)).toEqual(['remove a', 'remove b', 'remove c']);
  });

  test.each([
    ['custom upgrades compare upgrade_version', { usesCustomUpgrades: true }, { upgradeVersion: '0.0.2' }, turns],
    ['upgrade_version alone means nothing', {}, { upgradeVersion: '0.0.2' }, ['promote x', 'promote y']],
    ['1.10 is newer than 1.7', {}, { version: '1.10.0' }, turns],
    [
      'disable_upgrade_migration wins over custom upgrades',
      { usesCustomUpgrades: true, disablesUpgradeMigration: true },
      { version: '1.8.0', upgradeVersion: '0.0.2' },
      ['promote x', 'promote y'],
    ],
  ])('%s', (_, config, facts, steps) => {
    const fleet = new Fleet(three, config);
    for (const name of ['x', 'y', 'z']) fleet.join(name, facts);
    expect(fleet.run(120)).toEqual(steps);
  });

  test('one newer server takes over from a lone one', () => {
    const fleet = new Fleet({ a: {} });
    fleet.join('x', { version: '1.8.0' });
    expect(fleet.run(60)).toEqual(['promote x', 'transfer-leadership x', 'demote a']);
  });

  test('a voter upgraded in place keeps its vote, and counts as newer', () => {
    const fleet = new Fleet({ ...three, b: { version: '1.8.0' } });
    expect(fleet.run(60)).toEqual([]);
    for (const name of ['x', 'y']) fleet.join(name, { version: '1.8.0' });
    fleet.run(60);
    expect(fleet.voters()).toEqual(['b', 'x', 'y']);
  });

  test('a voter that fails among mixed versions is replaced, also across a change of leader', () => {
    const fleet = new Fleet({ ...three, b: { version: '1.8.0' }, c: down });
    fleet.join('d');
    expect(fleet.run(90, () => fleet.elect('b'))).toEqual(['demote c', 'promote d']);
  });
});
