import { partsOfJobKey } from '@roost/shared/job';
import type { Instance } from './instances.ts';

/** One `service` block of one instance. */
export interface Registration {
  readonly id: string;
  readonly name: string;
  readonly instance: Instance;
  /** On the node. 0 for a service that names none. */
  readonly port: number;
}

export function registrationsOf(instance: Instance): Registration[] {
  const { allocation, group } = instance;
  const blocks = [
    ...group.services.map((service) => ({ service, task: '' })),
    ...group.tasks.flatMap(({ name, services }) => services.map((service) => ({ service, task: name }))),
  ];
  return blocks.map(({ service, task }, at) => ({
    id: `${allocation.id}-${at}`,
    name: expandNames(service.name, { job: partsOfJobKey(allocation.jobKey).jobId, group: group.name, task }),
    instance,
    port: allocation.ports.find(({ label }) => label === service.port)?.hostPort ?? (Number(service.port) || 0),
  }));
}

function expandNames(text: string, { job, group, task }: Readonly<Record<'job' | 'group' | 'task', string>>): string {
  const names = new Map([
    ['JOB', job],
    ['NOMAD_JOB_NAME', job],
    ['NOMAD_JOB_ID', job],
    ['TASKGROUP', group],
    ['NOMAD_GROUP_NAME', group],
    ['TASK', task],
    ['NOMAD_TASK_NAME', task],
    ['BASE', [job, group, task].filter(Boolean).join('-')],
  ]);
  return text.replace(/\$\{(\w+)\}/g, (whole, name: string) => names.get(name) ?? whole);
}
