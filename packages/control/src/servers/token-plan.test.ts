import { expect, test } from 'vitest';
import { planTokens } from './token-plan.ts';

const withAgent = (agent: string) => ({ admin: 'admin', agent, server: 'server' });

test.each([
  ['is left alone when all agree', 'a', 'a', 'a', [], []],
  ['changed here is a rotation', 'b', 'a', 'a', [{ token: 'agent', from: 'a', to: 'b' }], []],
  ['changed elsewhere is fetched, and never brought back', 'a', 'a', 'b', [], ['agent']],
  ["changed in both places becomes the cluster's", 'c', 'a', 'b', [], ['agent']],
  ['whose rotation is stored needs nothing more', 'b', 'a', 'b', [], []],
])('a token that %s', (_, file, known, cluster, rotations, outdated) => {
  expect(planTokens(withAgent(file), withAgent(known), withAgent(cluster))).toEqual({ rotations, outdated });
});
