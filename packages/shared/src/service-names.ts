/** Where a service block stands. A group's own has no task. */
export interface ServicePlace {
  readonly job: string;
  readonly group: string;
  readonly task: string | undefined;
}

/** Fills in the short names that only a service's name may use, and their long twins. */
export function expandServiceName(text: string, { job, group, task }: ServicePlace): string {
  const names = new Map([
    ['JOB', job],
    ['NOMAD_JOB_NAME', job],
    ['NOMAD_JOB_ID', job],
    ['TASKGROUP', group],
    ['GROUP', group],
    ['NOMAD_GROUP_NAME', group],
    ['TASK', task],
    ['NOMAD_TASK_NAME', task],
    ['BASE', [job, group, task].filter(Boolean).join('-')],
  ]);
  return text.replace(/\$\{(\w+)\}/g, (whole, name: string) => names.get(name) ?? whole);
}
