import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conditionOf } from './observe.ts';
import { Fleet, type Host } from './testing/fleet.ts';

const runs = { seed: 4646, numRuns: 200 };
const rarely = fc.constantFrom(false, false, false, false, true);
const zone = fc.constantFrom('', 'a', 'a', 'b', 'b', 'c', 'd', 'e');
const timers = { stabilizationMs: 2000, failedThresholdMs: 4000, deadThresholdMs: 9000 };
const settings = fc.record({
  cleansUpDeadServers: fc.boolean(),
  usesRedundancyZones: fc.boolean(),
  disablesUpgradeMigration: rarely,
  minQuorum: fc.nat(5),
});
const state = fc.record({
  isDown: rarely,
  isRebooting: rarely,
  version: fc.constantFrom('1.0.0', '1.0.0', '1.1.0', '1.1.0', '2.0.0'),
  answer: fc.constantFrom({}, {}, {}, {}, {}, { lag: 999 }, { isMemberDown: true }, { etcdProblem: 'Install it.' }),
});
const hosts = fc.array(
  fc.tuple(state, fc.record({ zone, isVoter: fc.boolean() })).map(([a, b]) => ({ ...a, ...b })),
  { maxLength: 9, size: 'max' },
);
const events = fc.array(fc.tuple(fc.nat(), state, fc.nat(6)), { maxLength: 6 });

function fleetOf(others: Partial<Host>[], config: Partial<Fleet['config']>, leader: Partial<Host> = {}) {
  const fleet = new Fleet({ s: { version: '1.0.0', ...leader } }, { ...timers, ...config });
  for (const [at, facts] of others.entries()) fleet.join(`s${at}`, facts);
  return fleet;
}

/** Changes the leader after every step, so that no step can lean on what the last leader knew. */
function runForgetfully(fleet: Fleet, seconds: number) {
  fleet.run(seconds, () => fleet.elect(fleet.hosts.find((host) => host.isLeader)?.name ?? ''));
}

// The fleet itself asserts the quorum before and after each step.
test('whatever happens, no step loses quorum or breaks min_quorum, and the steps come to an end', () => {
  fc.assert(
    fc.property(hosts, settings, events, (others, config, happenings) => {
      const fleet = fleetOf(others, config);
      const run = (seconds: number) =>
        fleet.run(seconds, ({ kind, server }) => {
          if (kind !== 'remove') return;
          const strong = fleet.hosts.filter(
            (host) => host.isVoter || conditionOf(host, fleet.config, fleet.nowMs) === 'stable',
          );
          expect(config.cleansUpDeadServers).toBe(true);
          expect(strong.length).toBeGreaterThanOrEqual(config.minQuorum);
          expect(fleet.nowMs - server.health.lastContactAtMs).toBeGreaterThanOrEqual(timers.deadThresholdMs);
        });
      for (const [pick, facts, seconds] of happenings) {
        const host = fleet.hosts[pick % fleet.hosts.length];
        if (host && !host.isLeader) Object.assign(host, facts);
        run(seconds);
      }
      run(60);
      expect(run(15)).toEqual([]);
    }),
    runs,
  );
});

test('healthy servers end as 1, 3 or 5 voters, spread as evenly as their zones allow', () => {
  const healthy = fc.array(fc.record({ zone, isVoter: fc.boolean(), version: fc.constant('1.0.0') }), {
    maxLength: 9,
    size: 'max',
  });
  fc.assert(
    fc.property(healthy, zone, fc.boolean(), (others, leaderZone, usesRedundancyZones) => {
      const fleet = fleetOf(others, { usesRedundancyZones }, { zone: leaderZone });
      const startedWith = fleet.voters().length;
      runForgetfully(fleet, 60);

      const zoneOf = (host: Host) => (usesRedundancyZones && host.zone) || host.name;
      const votesIn = (host: Host) =>
        fleet.hosts.filter((each) => each.isVoter && zoneOf(each) === zoneOf(host)).length;
      const most = new Set(fleet.hosts.map(zoneOf)).size >= 5 ? 5 : 3;
      expect(fleet.voters()).toHaveLength(fleet.hosts.length >= 3 ? most : startedWith);
      const fullest = Math.max(...fleet.hosts.map(votesIn));
      for (const standby of fleet.hosts.filter((host) => !host.isVoter)) {
        expect(votesIn(standby)).toBeGreaterThanOrEqual(fullest - 1);
      }
    }),
    runs,
  );
});

test('a newer twin for each voter takes over, zone for zone, with never more than one extra voter', () => {
  const zones = fc.oneof(fc.tuple(zone), fc.tuple(zone, zone, zone), fc.constant(['a', 'b', 'c', 'd', 'e']));
  fc.assert(
    fc.property(zones, fc.boolean(), ([first = '', ...rest], usesRedundancyZones) => {
      const old = rest.map((each) => ({ zone: each, isVoter: true, version: '1.0.0' }));
      const twins = [first, ...rest].map((each) => ({ zone: each, version: '1.1.0' }));
      const fleet = fleetOf([...old, ...twins], { usesRedundancyZones }, { zone: first });
      runForgetfully(fleet, 60);

      expect(fleet.hosts.map((host) => host.isVoter)).toEqual(fleet.hosts.map((host) => host.version === '1.1.0'));
      const changes = fleet.steps.map((step) => step.split(' ')[0]).filter((kind) => kind !== 'transfer-leadership');
      expect(changes).toEqual(twins.flatMap(() => ['promote', 'demote']));
    }),
    { ...runs, numRuns: 60 },
  );
});
