import type { DockerConfig } from '@roost/shared/driver-config';
import type { Task } from '@roost/shared/job';
import { capsFor, reservationFor } from '../kubernetes/resources.ts';
import type { Section } from './section.ts';

/** Nothing is limited, and little is set aside, unless the file asks. */
export function readResources(service: Section): { resources: Task['resources']; caps: Partial<DockerConfig> } {
  const stated = service.child('deploy').child('resources');
  const [most, least] = [stated.child('limits'), stated.child('reservations')];
  least.ignore(['generic_resources'], 'Roost does not count them');
  const quota = Math.max(0, service.integer('cpu_quota', -1) ?? 0) / (service.integer('cpu_period', 0) || 100_000);
  const limits = {
    cpu: [readCores(most), readCores(service), quota].find(Boolean),
    memory: [most.bytes('memory'), service.bytes('mem_limit')].find(Boolean),
  };
  const requests = {
    cpu: readCores(least),
    memory: [least.bytes('memory'), service.bytes('mem_reservation')].find(Boolean),
  };
  if ((requests.memory ?? 0) > (limits.memory ?? Infinity)) service.invalid('', 'reserves more memory than its limit.');
  const pidsLimit = [most.integer('pids', -1), service.integer('pids_limit', -1)].find((each) => (each ?? 0) > 0);
  return { resources: reservationFor({ requests, limits }), caps: { ...capsFor({ requests, limits }), pidsLimit } };
}

function readCores(section: Section): number | undefined {
  return section.parsed('cpus', 'a number of cores, such as 0.5', (text) =>
    Number(text) >= 0 && Number(text) <= 4096 ? Number(text) : undefined,
  );
}

/** The variables that tell NVIDIA's runtime what to give. Absent for a service that asks for no GPU. */
export function readGpus(service: Section): Record<string, string> | undefined {
  const wantsAll = service.take('gpus')?.kind === 'text' && service.oneOf('gpus', ['all']);
  const requests = [
    ...(wantsAll ? [] : service.children('gpus')),
    ...service.child('deploy').child('resources').child('reservations').children('devices'),
  ];
  if (!wantsAll && requests.length === 0) return undefined;
  const capabilities = new Set<string>();
  const devices = requests.flatMap((request) => {
    const driver = request.text('driver') ?? 'nvidia';
    const [ids, asked] = [request.texts('device_ids'), request.texts('capabilities')];
    if (driver !== 'nvidia' || asked.includes('tpu')) {
      request.unsupported('driver', "Roost gives only NVIDIA's GPUs this way", 'List the device under "devices:".');
    }
    request.ignore(['options'], "NVIDIA's runtime takes none");
    for (const name of asked) if (name !== 'gpu' && name !== 'nvidia') capabilities.add(name);
    const count = request.text('count') === 'all' ? -1 : (request.integer('count', -1, 64) ?? -1);
    return ids.length > 0 ? ids : count < 0 ? ['all'] : Array.from({ length: count }, (_, index) => String(index));
  });
  return {
    NVIDIA_VISIBLE_DEVICES: wantsAll || devices.includes('all') ? 'all' : [...new Set(devices)].join() || 'none',
    ...(capabilities.size > 0 && { NVIDIA_DRIVER_CAPABILITIES: [...capabilities].join() }),
  };
}
