import type { Bundle } from '@roost/jobspec/bundle';
import { localDisk } from '@roost/jobspec/compose/disk';
import { type ComposeBundle, readCompose } from '@roost/jobspec/compose/read-compose';
import type { ComposeRequest } from '@roost/jobspec/compose/request';
import { jobFromNomad } from '@roost/jobspec/nomad/model/from-nomad';
import { jobToNomad } from '@roost/jobspec/nomad/model/to-nomad';
import { RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import type { WireProject } from '@roost/shared/wire/apply';
import type { Api } from '../client/api.ts';
import { jobRoute } from '../client/find.ts';
import type { Input } from '../read-input.ts';
import type { ProjectFlags } from './project-flags.ts';

/** Compose files, merged and translated. That happens here, since they name other files on this machine. */
export interface Project {
  readonly request: ComposeRequest;
  readonly bundle: ComposeBundle;
}

export function readProjects(groups: readonly (readonly Input[])[], flags: ProjectFlags, namespace: string): Project[] {
  const { envFile: envFiles, profile: profiles, projectName, projectDirectory, toleratesMissingFiles } = flags;
  if (groups.length === 0 && (envFiles ?? profiles ?? projectName ?? projectDirectory) !== undefined) {
    const message = '-env-file, -profile, -project-name and -project-directory are for Compose, and no file is.';
    throw new RoostError('invalid', message, { hint: 'A Compose file has "services" at its top level.' });
  }
  if (groups.length > 1 && (projectName ?? projectDirectory) !== undefined) {
    const message = `-project-name and -project-directory are for one project, and these are ${groups.length}.`;
    throw new RoostError('invalid', message, { hint: 'Apply them one by one.' });
  }
  const host = { cwd: process.cwd(), environment: process.env, disk: localDisk, toleratesMissingFiles };
  return groups.map((files) => read({ ...host, files, envFiles, profiles, projectName, projectDirectory, namespace }));
}

/** Reads it again beside the jobs that it has now, so that a folder of data never turns into one that travels. */
export async function withEarlierJobs(api: Api, project: Project): Promise<Project> {
  const earlierJobs: Job[] = [];
  for (const { id, namespace } of jobsIn(project.bundle)) {
    const json = await api.get(jobRoute({ ID: id, Namespace: namespace })).catch((error: unknown) => {
      if (!(error instanceof RoostError) || error.code !== 'not-found') throw error;
    });
    if (json) earlierJobs.push(jobFromNomad(json).job);
  }
  return earlierJobs.length > 0 ? read({ ...project.request, earlierJobs }) : project;
}

export function wireProjectOf({ request, bundle }: Project): WireProject {
  const { resources } = bundle;
  return {
    File: request.files[0]?.file ?? '',
    Namespace: request.namespace ?? 'default',
    Source: resources.find((resource) => resource.type === 'job')?.source.text,
    Jobs: jobsIn(bundle).map(jobToNomad),
    Secrets: resources.flatMap((each) => (each.type === 'variable' ? [{ Name: each.name, Items: each.items }] : [])),
  };
}

function read(request: ComposeRequest): Project {
  const bundle = readCompose(request);
  // The server checks the same, and a dry run must not pass what it would refuse.
  for (const resource of bundle.resources) {
    if (resource.type === 'job') jobFromNomad(jobToNomad(resource.job), { placeOf: () => resource.place });
  }
  return { request, bundle };
}

function jobsIn({ resources }: Bundle): Job[] {
  return resources.flatMap((resource) => (resource.type === 'job' ? [resource.job] : []));
}
