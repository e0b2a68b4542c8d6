import { type ServiceOptions, serviceJob, spreadOver, systemJob } from '@roost/control/testing/samples';
import type { Job, Quantity, UpdatePolicy } from '@roost/shared/job';
import type { Service } from '@roost/shared/service';
import type { Behaviour } from '../machines/engine.ts';
import type { Random } from '../random.ts';

/** What stays the same in every version of a job. */
export interface JobShape {
  readonly id: string;
  readonly type: 'system' | 'service' | 'batch';
  readonly count: number;
  readonly trait: 'plain' | 'a static port' | 'a checked port' | 'a volume' | 'a spread' | 'two groups';
  readonly restarts: number;
}

export interface Version {
  readonly image: string;
  readonly update: Partial<UpdatePolicy>;
}

const names = { system: 'dns', service: 'web', batch: 'backup' };

export function drawShape(random: Random, number: number, mostCount: number): JobShape {
  const type = random.pick(['system', 'system', 'system', 'service', 'service', 'service', 'service', 'batch']);
  const trait = random.pick(
    (
      {
        system: ['plain', 'plain', 'plain', 'a static port', 'a static port', 'a checked port', 'two groups'],
        service: ['plain', 'plain', 'plain', 'a spread', 'a checked port', 'a volume', 'two groups'],
        batch: ['plain'],
      } as const
    )[type],
  );
  const count = type === 'system' || trait === 'a volume' ? 1 : random.between(1, mostCount);
  return { id: `${names[type]}${number}`, type, count, trait, restarts: random.pick([0, 0, 1]) };
}

export function drawVersion(random: Random, shape: JobShape, number: number, goodPercent: number): Version {
  const behaviour: Behaviour = random.chance(goodPercent)
    ? 'good'
    : random.pick(['missing', 'hanging', 'crashing', 'crashing', 'sick', 'sick']);
  return { image: `${shape.id}:${behaviour}-${number}`, update: drawUpdate(random, shape) };
}

function drawUpdate(random: Random, { type, count }: JobShape): Partial<UpdatePolicy> {
  if (type === 'batch' || random.chance(5)) return { maxParallel: 0 };
  const quantity = (): Quantity =>
    random.chance(50) ? { amount: random.between(0, 2), unit: 'count' } : { amount: 25, unit: 'percent' };
  const canary = random.pick(type === 'system' ? [0, 0, 30, 50, 100] : [0, 0, 1, count]);
  return {
    maxParallel: random.pick([1, 1, 2]),
    ...(type === 'service' && random.chance(35) && { maxSurge: quantity(), maxUnavailable: quantity() }),
    ...(type === 'service' && canary === 0 && random.chance(10) && { recreates: true }),
    ...(canary > 0 && { canary, autoPromote: random.chance(40) }),
    ...(type === 'system' && canary > 0 && random.chance(30) && { newNodes: 'stable' }),
    ...(random.chance(40) && { autoRevert: true }),
  };
}

export function jobOf({ id, type, count, trait, restarts }: JobShape, { image, update }: Version): Job {
  const mounts = [{ type: 'volume', source: `${id}-data`, target: '/data', isReadOnly: false }] as const;
  const options: ServiceOptions = {
    ...update,
    progressDeadlineMs: 60_000,
    job: trait === 'a spread' ? spreadOver('${node.datacenter}') : { type },
    group: {
      ...(trait === 'a static port' && { ports: [{ label: 'http', static: 5000 + Number(id.at(-1)) }] }),
      ...(trait === 'a checked port' && { ports: [{ label: 'http' }], services: [checkedService(id)] }),
    },
    task: {
      config: { driver: 'docker', image, ...(trait === 'a volume' && { mounts }) },
      env: { ...(type === 'batch' && { WORK_MS: '8000' }), ...(trait === 'a checked port' && { HAS_CHECK: '1' }) },
      restart: { attempts: restarts, intervalMs: 600_000, delayMs: 1000, mode: 'fail' },
    },
  };
  const job = type === 'system' ? systemJob(id, options) : serviceJob(id, { ...options, count });
  if (trait !== 'two groups') return job;
  return { ...job, groups: job.groups.flatMap((group) => [group, { ...group, name: 'side', count: 1 }]) };
}

export function describeVersion({ id, type, count, trait }: JobShape, { image, update }: Version): string {
  const wordFor = (value: Quantity | number | boolean | string): string =>
    typeof value === 'object' ? `${value.amount}${value.unit === 'percent' ? '%' : ''}` : String(value);
  const settings = Object.entries(update).map(
    ([name, value]) => `${name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)} ${wordFor(value)}`,
  );
  const traits = [...(type === 'system' ? [] : [`count ${count}`]), ...(trait === 'plain' ? [] : [trait])];
  return `run the ${type} job ${id} with ${image} (${[...traits, ...settings].join(', ')})`;
}

function checkedService(name: string): Service {
  const timing = { intervalMs: 5000, timeoutMs: 1000 };
  const check = { type: 'tcp', name: 'up', port: '', addressMode: 'auto', onUpdate: 'require_healthy' } as const;
  return { name, port: 'http', addressMode: 'auto', checks: [{ ...check, ...timing }] };
}
