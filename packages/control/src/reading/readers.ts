import { type MessagePort, parentPort } from 'node:worker_threads';
import type { Bundle, Resource } from '@roost/jobspec/bundle';
import type { JobFile, JobFileInput } from '@roost/jobspec/nomad/file/read-job-file';
import { jobFromNomad } from '@roost/jobspec/nomad/model/from-nomad';
import type { SealedFile } from '@roost/jobspec/pools/hcl-file';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { readProject } from '../apply/read-projects.ts';

type CheckedJob = ReturnType<typeof jobFromNomad>;

interface ReadJobFile {
  readonly file: Pick<JobFile, 'job' | 'notices'> & { readonly format: string };
  readonly checked: CheckedJob | undefined;
}

/** All that the server does with users' files. Each takes and gives plain data, and loads its parser on first use. */
export const readers = {
  async jobFile(input: JobFileInput, checks: boolean): Promise<ReadJobFile> {
    const { readJobFile } = await import('@roost/jobspec/nomad/file/read-job-file');
    const { job, notices, source, placeOf } = readJobFile(input);
    return {
      file: { job, notices, format: source.format },
      checked: checks ? jobFromNomad(job, { placeOf }) : undefined,
    };
  },
  job: async (json: unknown, namespace: string): Promise<CheckedJob> => jobFromNomad(json, { namespace }),
  async manifests(files: readonly SealedFile[], namespace: string | undefined): Promise<Bundle> {
    const { readManifests } = await import('@roost/jobspec/kubernetes/read-manifests');
    return readManifests(files, { namespace });
  },
  async projects(projects: readonly Parameters<typeof readProject>[0][]): Promise<Resource[]> {
    return projects.flatMap((await import('../apply/read-projects.ts')).readProject);
  },
};

export interface Order {
  readonly name: keyof typeof readers;
  readonly args: readonly unknown[];
}

export type Outcome =
  | { readonly kind: 'read'; readonly value: unknown }
  | ({ readonly kind: 'refused' } & Pick<RoostError, 'code' | 'message' | 'place' | 'hint' | 'others'>)
  | { readonly kind: 'failed'; readonly message: string };

/** Names this module's chunk to a thread. It must be imported only with `import()`, so that it is a chunk of its own. */
export const location = import.meta.url;

export function serve(port: MessagePort | null = parentPort): void {
  port?.on('message', async (order: Order) => port.postMessage(await carryOut(order)));
}

export async function carryOut({ name, args }: Order): Promise<Outcome> {
  try {
    return { kind: 'read', value: await Reflect.apply(readers[name], undefined, args) };
  } catch (error) {
    if (!(error instanceof RoostError)) return { kind: 'failed', message: messageOf(error) };
    const { code, message, place, hint, others } = error;
    return { kind: 'refused', code, message, place, hint, others };
  }
}
