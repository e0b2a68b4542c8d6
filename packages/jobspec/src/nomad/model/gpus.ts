import type { Task } from '@roost/shared/job';
import type { Block } from './block.ts';
import { isList, isObject } from './json-values.ts';

/** Takes the device blocks if they ask only for NVIDIA GPUs, which Docker's runtime can give without a plugin. */
export function readsAsGpu(resources: Block): boolean {
  const devices = resources.peek('Devices');
  if (!isList(devices) || devices.length === 0) return false;
  if (!devices.every((device) => isObject(device) && /^(gpu$|nvidia\/gpu(\/|$))/.test(`${device.Name}`))) return false;
  resources.take('Devices');
  resources.notice(
    'Devices',
    'device becomes runtime = "nvidia", with all the node\'s GPUs. None is reserved, and its model, count, constraints and affinities have no effect.',
  );
  return true;
}

export function withGpu(task: Task): Task {
  if (task.config.driver !== 'docker') return task;
  return {
    ...task,
    config: { ...task.config, runtime: 'nvidia' },
    env: { NVIDIA_VISIBLE_DEVICES: 'all', ...task.env },
    constraints: [
      ...task.constraints,
      { attribute: '${attr.driver.docker.runtimes}', operator: 'set_contains', value: 'nvidia' },
    ],
  };
}
