import { expect, test } from 'vitest';
import { Fleet } from '../autopilot/testing/fleet.ts';
import { nextRepair } from './repairs.ts';

/** The voters a and b, and c, which has a member with these traits. */
function repairOf({ member = {}, pong = {}, host = {}, isRecorded = true, ageMs = 0, silentMs = 0 }: any) {
  const fleet = new Fleet({ a: {}, b: {}, c: { isVoter: !member.isLearner, ...host } });
  fleet.ping(0);
  const sightings = fleet.hosts.map((server) => {
    const peerUrl = `https://${server.name}:4648`;
    const isOdd = server.name === 'c';
    return {
      server,
      member: { id: server.name, name: server.id, peerUrl, isLearner: false, ...(isOdd && member) },
      pong: { facts: { etcdPeerUrl: peerUrl }, ...(isOdd && pong) },
    };
  });
  const members = sightings.map((sighting) => sighting.member);
  return nextRepair(sightings.slice(0, isRecorded ? 3 : 2), members, ageMs, fleet.nowMs + silentMs);
}

const learner = { isLearner: true };
const unstarted = { isLearner: true, name: '' };

test.each([
  ['a sound voter', undefined, {}],
  ['a silent voter', undefined, { host: { isDown: true }, silentMs: 60_000 }],
  ['a voter that lost its data', 'remove', { pong: { member: { id: 'c', state: 'lost' } } }],
  ['a voter whose earlier member lost its data', undefined, { pong: { member: { id: 'x', state: 'lost' } } }],
  ['a voter that moved', 'readdress', { pong: { facts: { etcdPeerUrl: 'https://elsewhere:4648' } } }],
  ['a member without a server', 'remove', { isRecorded: false }],
  ['a learner that runs', 'promote', { member: learner }],
  ['a learner that has not started', 'wait', { member: unstarted }],
  ['a learner that never starts', 'abandon', { member: unstarted, ageMs: 61_000 }],
  ['a learner that fell silent', 'remove', { member: learner, host: { isDown: true }, silentMs: 4000 }],
  ['a learner that cannot run etcd', 'remove', { member: unstarted, host: { answer: { etcdProblem: 'No port.' } } }],
  ['a learner whose server has not answered a new leader yet', 'wait', { member: unstarted, isRecorded: false }],
  ['a learner that nobody claims', 'remove', { member: unstarted, isRecorded: false, ageMs: 4000 }],
])('for %s, the repair is: %s', (_, kind, situation) => {
  const repair = repairOf(situation);
  expect(repair?.kind).toBe(kind);
  if (repair && repair.kind !== 'wait') expect(repair.member.id).toBe('c');
});
