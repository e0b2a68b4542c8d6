import type { Api } from '@roost/cli/client/api';
import { until } from './site.ts';

export interface JobShape {
  readonly type?: 'service' | 'system' | 'batch';
  readonly script?: string;
  /** Without one, the script runs under raw_exec. */
  readonly image?: string;
  /** A change replaces the task. */
  readonly release?: number;
  /** Further lines for the job, group and task blocks. */
  readonly job?: string;
  readonly group?: string;
  readonly task?: string;
}

function jobText(name: string, shape: JobShape): string {
  const { type = 'service', script = 'echo "release $RELEASE"; exec sleep 3600', image, release = 1 } = shape;
  const config = image ? `image = "${image}"` : `command = "/bin/sh"\nargs = ["-c", ${JSON.stringify(script)}]`;
  return `job "${name}" {
  type = "${type}"
  ${shape.job ?? ''}
  group "main" {
    ${shape.group ?? ''}
    task "work" {
      driver = "${image ? 'docker' : 'raw_exec'}"
      config {
        ${config}
      }
      env { RELEASE = "${release}" }
      resources {
        cpu = 10
        memory = 16
      }
      ${shape.task ?? ''}
    }
  }
}
`;
}

export async function runJob(api: Api, name: string, shape: JobShape = {}): Promise<{ DeploymentID: string }> {
  const Source = jobText(name, shape);
  const Job = await api.put('/jobs/parse', { JobHCL: Source });
  return api.put('/jobs', { Job, Submission: { Source, Format: 'hcl2' } });
}

export function block(name: string, ...lines: string[]): string {
  return `${name} {\n${lines.join('\n')}\n}\n`;
}

export interface ListedAllocation {
  readonly ID: string;
  readonly NodeID: string;
  readonly ClientStatus: string;
  readonly DesiredStatus: string;
}

export function allocationOf(api: Api, job: string, status = 'running'): Promise<ListedAllocation> {
  return until(`an allocation of ${job} to be ${status}`, async () =>
    (await api.get<ListedAllocation[]>(`/job/${encodeURIComponent(job)}/allocations`)).find(
      (each) => each.ClientStatus === status && each.DesiredStatus === 'run',
    ),
  );
}

interface Progress {
  readonly Status: string;
  readonly TaskGroups: Record<string, { DesiredCanaries: number; AvailableCanaries: number; Promoted: boolean }>;
}

/** Follows a deployment to its end, promoting its canaries, and gives its last status. */
export function seeThrough(api: Api, id: string): Promise<string> {
  return until(`deployment ${id} to end`, async () => {
    const { Status, TaskGroups } = await api.get<Progress>(`/deployment/${id}`);
    if (Status !== 'running') return Status;
    const { DesiredCanaries = 0, AvailableCanaries = 0, Promoted } = TaskGroups.main ?? {};
    if (DesiredCanaries > 0 && AvailableCanaries >= DesiredCanaries && !Promoted)
      await api.put(`/deployment/promote/${id}`, { All: true });
    return undefined;
  });
}
