import os from 'node:os';
import { nodeFacts } from '@roost/agent/host/facts';
import type { AllocationReport, Assignment, TaskEvent } from '@roost/shared/allocation';
import type { NodeFacts } from '@roost/shared/node';
import { sha256Of } from '@roost/shared/sha256';

const zones = 10;

/** What the real agent makes of a small Debian host with Docker. */
export function factsOf(index: number): NodeFacts {
  const name = `node-${index}`;
  const attributes = {
    'kernel.name': 'linux',
    'kernel.version': '6.1.0-28-amd64',
    'kernel.arch': 'x86_64',
    'os.name': 'debian',
    'os.version': '12',
    'os.cgroups.version': '2',
    'os.signals': Object.keys(os.constants.signals).sort().join(),
    'cpu.arch': 'amd64',
    'cpu.modelname': 'Intel(R) Celeron(R) N5105 @ 2.00GHz',
    'cpu.numcores': '4',
    'cpu.reservablecores': '4',
    'cpu.frequency': '2000',
    'memory.totalbytes': String(4096 * 2 ** 20),
    'unique.hostname': name,
    'unique.storage.bytestotal': String(64 * 2 ** 30),
  };
  const host = { attributes, total: { cpuMhz: 8000, memoryMiB: 4096 }, diskMiB: 65_536, machineId: sha256Of(name) };
  const status = { isDetected: true, isHealthy: true, description: 'Healthy' };
  const engine = {
    'driver.docker.version': '27.4.1',
    'driver.docker.os_type': 'linux',
    'driver.docker.runtimes': 'io.containerd.runc.v2,runc',
    'driver.docker.bridge_ip': '172.17.0.1',
  };
  return nodeFacts(
    { dataDir: '', servers: [], name, datacenter: `dc${index % zones}` },
    host,
    `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}`,
    { docker: { status, attributes: engine }, raw_exec: { status, attributes: {} } },
    {},
  );
}

/** An allocation's life, as the reports that the real agent sends about a container with a check. */
export const stages = ['pulling', 'prepared', 'started', 'passing', 'healthy', 'killing', 'complete'] as const;
export type Stage = (typeof stages)[number];

export function reportAt(stage: Stage, assignment: Assignment, address: string, atMs: number): AllocationReport {
  const { id, group, ports, trial } = assignment;
  const has = (other: Stage): boolean => stages.indexOf(stage) >= stages.indexOf(other);
  const images = group.tasks.flatMap(({ config }) => (config.driver === 'docker' ? config.image : []));
  const history: [Stage, TaskEvent][] = [
    ['pulling', { type: 'Received', atMs, message: 'The node has received the task' }],
    ['pulling', { type: 'Driver', atMs, message: `Downloading image ${images[0]}` }],
    ['started', { type: 'Started', atMs, message: 'The task has started' }],
    ['killing', { type: 'Killing', atMs, message: 'Sent the kill signal' }],
    ['complete', { type: 'Terminated', atMs, message: 'The task has exited with code 0', exitCode: 0 }],
    ['complete', { type: 'Killed', atMs, message: 'The task has stopped' }],
  ];
  const isPassing = has('passing') && !has('killing');
  const services = has('started') && !has('killing') ? group.services : [];
  return {
    id,
    phase: has('complete') ? 'complete' : has('started') ? 'running' : has('prepared') ? 'prepared' : 'preparing',
    digests: Object.fromEntries(has('prepared') ? images.map((image) => [image, `sha256:${sha256Of(image)}`]) : []),
    isPassing,
    verdict: has('healthy') ? { trial, isHealthy: true } : undefined,
    tasks: group.tasks.map(({ name }) => ({
      name,
      state: has('complete') ? 'dead' : has('started') ? 'running' : 'pending',
      hasFailed: false,
      restarts: 0,
      startedAtMs: has('started') ? atMs : undefined,
      finishedAtMs: has('complete') ? atMs : undefined,
      events: history.flatMap(([since, event]) => (has(since) ? event : [])),
    })),
    checks: services.map(({ name }) => ({
      name: `service: "${name}" check`,
      service: name,
      status: isPassing ? 'passing' : 'pending',
      output: '',
    })),
    services: services.map(({ name, tags = [] }) => {
      return { name, address, port: ports[0]?.hostPort ?? 0, tags, meta: {}, isHealthy: isPassing };
    }),
  };
}
