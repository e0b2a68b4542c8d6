import { randomUUID } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { submitJob } from '../../commands/jobs.ts';
import { putVariable } from '../../commands/variables.ts';
import { putNode } from '../../state/changes.ts';
import { groupOf, systemJob } from '../../testing/samples.ts';
import { testGateway } from './test-gateway.ts';
import type { connect } from './wire-agent.ts';

export type Agent = Awaited<ReturnType<typeof connect>>;

/** Skips the frames of other types. */
export async function nextOf(agent: Agent, type: string) {
  for (;;) {
    const frame = await agent.next();
    if (frame.type === type) return frame;
  }
}

export function reportsOf(id: string, fields: object = {}) {
  const report = { id, phase: 'prepared', digests: {}, isPassing: false, tasks: [], checks: [], ...fields };
  return { type: 'reports', reports: [report] };
}

/** The nodes a and b, each with a job, a variable and a service of its own name. a has a host update under way. */
export async function twoNodes() {
  const parts = await testGateway();
  const { cluster, keyring } = parts;
  const put = (path: string, value: string) =>
    cluster.execute((transaction) => putVariable(transaction, keyring, { namespace: 'default', path }, { value }));
  const start = async (name: string) => {
    const agent = await parts.join(name);
    const tags = ['plain', 'rack=${meta.rack}'];
    const service = { name: `${name}-$\{NOMAD_ALLOC_INDEX}`, tags, port: '', addressMode: 'auto', checks: [] } as const;
    const envSources = [{ kind: 'items', path: `nomad/jobs/${name}`, prefix: '', isOptional: false }] as const;
    const groups = [groupOf('main', { image: `${name}:1`, group: { services: [service] }, task: { envSources } })];
    const constraints = [{ attribute: '${node.unique.name}', operator: '=', value: name } as const];
    await put(`nomad/jobs/${name}`, `secret of ${name}`);
    await cluster.execute((transaction) =>
      submitJob(transaction, { job: systemJob(name, { job: { constraints, groups } }) }),
    );
    const { set } = await nextOf(agent, 'desired');
    expect(set.assignments).toHaveLength(1);
    return { ...agent, set, allocationId: set.assignments[0].id as string };
  };
  const [a, b] = [await start('a'), await start('b')];
  const attemptId = randomUUID();
  const failure = { reason: 'it took too long', isUnsettled: true };
  const update = { attemptId, hash: 'new', step: 'verify', stepSinceMs: 0, failure } as any;
  await cluster.execute((transaction) => transaction.apply([putNode({ ...cluster.state.node(a.id), update })]));
  const over = new AbortController();
  onTestFinished(() => over.abort());
  return { ...parts, a, b, attemptId, put, signal: over.signal };
}
