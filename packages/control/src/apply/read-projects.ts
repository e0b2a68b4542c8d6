import { type Resource, variablePathOf } from '@roost/jobspec/bundle';
import { hideSecrets } from '@roost/jobspec/edit/hide-secrets';
import { jobFromNomad } from '@roost/jobspec/nomad/model/from-nomad';
import { stringMap } from '@roost/shared/data';
import type { JobSource } from '@roost/shared/job';
import * as v from 'valibot';

const atMost = <Item extends v.GenericSchema>(
  item: Item,
): v.GenericSchema<v.InferInput<Item>[] | null | undefined, v.InferOutput<Item>[]> =>
  v.nullish(v.pipe(v.array(item), v.maxLength(256)), []);

const projectSchema = v.object({
  File: v.string(),
  Namespace: v.pipe(v.string(), v.excludes('/')),
  Source: v.nullish(v.pipe(v.string(), v.maxLength(2 ** 20)), ''),
  Jobs: atMost(v.unknown()),
  Secrets: atMost(v.object({ Name: v.string(), Items: stringMap })),
});

/** The `Projects` of a request. */
export const projectsSchema = atMost(projectSchema);

/** The sender has translated it, since only that has the files. Each job is checked as if it came by itself. */
export function readProject({
  File,
  Namespace,
  Source,
  Jobs,
  Secrets,
}: v.InferOutput<typeof projectSchema>): Resource[] {
  const place = { file: File, line: 1, column: 1 };
  const text = hideSecrets(Source) ?? '';
  const source: JobSource = { format: 'compose', text, variableFlags: {}, variables: '' };
  const namespace = Namespace || 'default';
  return [
    ...Secrets.map(({ Name: name, Items: items }): Resource => {
      return { type: 'variable', kind: 'Secret', namespace, name, place, path: variablePathOf('Secret', name), items };
    }),
    ...Jobs.map((json): Resource => {
      const { job } = jobFromNomad(json, { namespace });
      return { type: 'job', kind: 'Job', namespace: job.namespace, name: job.id, place, job, source };
    }),
  ];
}
