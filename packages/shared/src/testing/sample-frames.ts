import type { AllocationReport } from '../allocation.ts';
import type { AgentFrame, DesiredSet, ServerFrame } from '../protocol.ts';

/** A report with every field set. */
export function sampleReport(id: string, phase: AllocationReport['phase'] = 'running'): AllocationReport {
  const times = { startedAtMs: 1, finishedAtMs: 2, lastRestartAtMs: 3 };
  const events = [{ type: 'Terminated', atMs: 2, message: 'Exit code 1', exitCode: 1 }];
  const labels = { tags: ['a'], meta: { a: 'b' }, canaryTags: ['c'], canaryMeta: { c: 'd' } };
  return {
    id,
    phase,
    reason: 'because',
    digests: { 'dns:1': 'sha256:00' },
    isPassing: true,
    verdict: { trial: 0, isHealthy: true, reason: 'it passed' },
    exhaustion: { trial: 1, reason: 'it kept failing' },
    tasks: [{ name: 'server', state: 'running', hasFailed: false, restarts: 1, ...times, events }],
    checks: [{ name: 'alive', service: 'web', task: 'server', status: 'passing', output: 'fine' }],
    services: [{ name: 'web', task: 'server', address: '127.0.0.1', port: 80, ...labels, isHealthy: true }],
  };
}

/** One of each kind that follows a hello, but for facts. */
export function sampleAgentFrames(id: string): AgentFrame[] {
  const phases = ['prepared', 'running', 'running', 'complete', 'failed'] as const;
  const variables = { kind: 'variables', allocationId: id, task: 'server', namespace: 'default' } as const;
  const lookups = [
    { kind: 'instances', namespace: 'default', name: 'web' } as const,
    { kind: 'nodes' } as const,
    { kind: 'frontends' } as const,
    { ...variables, path: 'nomad/jobs', isPrefix: true },
  ];
  return [
    ...phases.map((phase): AgentFrame => ({ type: 'reports', reports: [sampleReport(id, phase)] })),
    { type: 'host-report', report: { attemptId: id, step: 'apply', outcome: 'failed', output: 'no' } },
    { type: 'routed', index: 1 },
    { type: 'lookups', lookups: lookups.map((lookup, at) => ({ id: at, lookup })) },
    { type: 'answered', index: 1 },
    { type: 'stream-data', streamId: 1, base64: 'aGk=' },
    { type: 'stream-taken', streamId: 1, bytes: 2 },
    { type: 'stream-end', streamId: 1, error: { code: 'not-found', message: 'gone' } },
    { type: 'error', code: 'invalid', message: 'no' },
  ];
}

/** One of each kind but `servers`, whose addresses an agent would dial. */
export function sampleServerFrames(set: DesiredSet, allocationId: string): ServerFrame[] {
  const position = { follow: true, origin: 'start', offsetBytes: 0 } as const;
  const request = { kind: 'logs', allocationId, task: 'main', source: 'stdout', ...position } as const;
  return [
    { type: 'welcome', protocol: 1, clusterId: set.stamp.clusterId, pingIntervalMs: 10_000 },
    { type: 'desired', set },
    { type: 'routes', index: 1, routes: [] },
    { type: 'answers', index: 1, answers: [{ id: 1, answer: { kind: 'refused', message: 'no' } }] },
    { type: 'stream-open', streamId: 1, request },
    { type: 'stream-ack', streamId: 1, bytes: 2 },
    { type: 'stream-input', streamId: 1, base64: 'aGk=' },
    { type: 'stream-cancel', streamId: 1 },
    { type: 'error', code: 'invalid', message: 'no' },
  ];
}
