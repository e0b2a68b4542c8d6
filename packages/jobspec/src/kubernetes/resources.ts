import type { DockerConfig } from '@roost/shared/driver-config';
import type { Task } from '@roost/shared/job';
import type { Fields } from './fields.ts';
import { scalarOf } from './tree.ts';
import { amountRules, resourcesRules } from './unused-fields.ts';

/** CPU in cores and memory in bytes. */
export interface Amounts {
  readonly cpu?: number;
  readonly memory?: number;
}

export interface Resources {
  readonly requests: Amounts;
  readonly limits: Amounts;
}

const mebibyte = 1024 * 1024;
/** What a container that asks for nothing is counted as: some fifty fit on a Raspberry Pi with 1 GB. */
const unstated = { cpuMhz: 20, memoryMiB: 16 };
/** Docker refuses to start a container with less. */
const leastLimits = { millicores: 10, memoryMiB: 6 };

export function readResources(container: Fields): Resources {
  const fields = container.child('resources', resourcesRules);
  const requestFields = fields.child('requests', amountRules);
  const requests = readAmounts(requestFields);
  const limits = readAmounts(fields.child('limits', amountRules));
  for (const name of ['cpu', 'memory'] as const) {
    if ((requests[name] ?? 0) > (limits[name] || Infinity)) requestFields.invalid(name, 'is more than its limit.');
  }
  return { requests: { cpu: requests.cpu ?? limits.cpu, memory: requests.memory ?? limits.memory }, limits };
}

/** One core counts as 1000 MHz. */
export function reservationFor({ requests, limits }: Resources): Task['resources'] {
  return {
    cpuMhz: unitsIn(requests.cpu, 0.001) || unstated.cpuMhz,
    memoryMiB:
      unitsIn(requests.memory, mebibyte) || Math.min(unstated.memoryMiB, unitsIn(limits.memory, mebibyte) || Infinity),
  };
}

export function capsFor({ limits: { cpu, memory } }: Resources): Partial<DockerConfig> {
  return {
    ...(cpu ? { cpuLimitMillicores: Math.max(leastLimits.millicores, unitsIn(cpu, 0.001)) } : {}),
    ...(memory
      ? { memoryHardLimitMiB: Math.max(leastLimits.memoryMiB, unitsIn(memory, mebibyte)) }
      : { hasNoMemoryLimit: true }),
  };
}

/** Rounds up, but not for the error of floating point: 1.1 cores are 1100 thousandths, not 1101. */
export function unitsIn(amount: number | undefined, unit: number): number {
  return Math.ceil(Number(((amount ?? 0) / unit).toPrecision(15)));
}

function readAmounts(fields: Fields): Amounts {
  for (const name of fields.keys().filter((key) => /\/|^hugepages-/.test(key))) {
    if (fields.has(name)) fields.unsupported(name, 'devices and huge pages', 'Remove it if the app can do without.');
  }
  const memory = readQuantity(fields, 'memory');
  if (memory && memory < mebibyte) {
    fields.invalid('memory', 'is less than 1Mi.', 'A bare number counts bytes, and m thousandths of one. Write 128Mi.');
  }
  return { cpu: readQuantity(fields, 'cpu'), memory };
}

const multipliers = new Map<string, number>([
  ...['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'].map(
    (suffix, at) => [suffix, Number(`1e${3 * at - 9}`)] as const,
  ),
  ...['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'].map((suffix, at) => [suffix, 1024 ** (at + 1)] as const),
]);

export function readQuantity(fields: Fields, key: string): number | undefined {
  if (!fields.has(key)) return undefined;
  const amount = parseQuantity(String(scalarOf(fields.take(key))));
  if (amount <= 2 ** 50) return amount;
  if (amount > 0) return fields.invalid(key, 'is more than any node has.');
  return fields.invalid(key, 'is not a quantity.', 'Write CPU like 250m or 0.5, and memory like 128Mi or 1G.');
}

/** NaN for what is not one. */
export function parseQuantity(text: string): number {
  const [, digits, suffix = ''] = /^\+?((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)([a-zA-Z]*)$/.exec(text.trim()) ?? [];
  return Number(digits) * (multipliers.get(suffix) ?? Number.NaN);
}
