import { expect } from 'vitest';
import type { LocalCluster } from './local-cluster.ts';

/** The file of a service that fails at its first counted restart. */
export function dockerJob(name: string, image: string, { update = '', group = '', config = '', env = '' } = {}) {
  return `job "${name}" {
  update {
    min_healthy_time = "200ms"
    ${update}
  }
  group "main" {
    ${group}
    restart {
      attempts = 0
      mode     = "fail"
    }
    task "serve" {
      driver       = "docker"
      kill_timeout = "1s"
      config {
        image = "${image}"
        ${config}
      }
      env {
        ${env}
      }
      resources {
        cpu    = 10
        memory = 16
      }
    }
  }
}
`;
}

/** What an operator sees of a cluster whose one agent, "a", uses the engine at `host`. */
export function dockerNode(cluster: LocalCluster, host: string) {
  const config = cluster.write('agent.hcl', `plugin "docker" {\n config { endpoint = "${host}" }\n}`);
  const allocations = (job: string) => cluster.api.get<any[]>(`/job/${job}/allocations`);
  return {
    flags: ['--config', config, '--allow', 'raw_exec'],
    allocations,
    driver: async () => (await cluster.api.get<any>(`/node/${(await cluster.node('a')).ID}`)).Drivers.docker,
    deployment: async (job: string) => (await cluster.api.get<any>(`/job/${job}/deployment`))?.Status,
    status: async (job: string) => (await cluster.cli('job', 'status', job)).output,
    /** Of each allocation: its status, and its task's state, restarts and starts. */
    summary: async (job: string) =>
      (await allocations(job)).map(({ ClientStatus, TaskStates }) => {
        const { State, Restarts, Events } = TaskStates?.serve ?? {};
        const starts = Events?.filter(({ Type }) => Type === 'Started').length;
        return { status: ClientStatus, state: State, restarts: Restarts, starts };
      }),
    async run(file: string) {
      const { code, output } = await cluster.cli('job', 'run', '-detach', cluster.write('job.hcl', file));
      expect(code, output).toBe(0);
    },
  };
}

export const runningAfter = (starts: number) => [{ status: 'running', state: 'running', restarts: 0, starts }];
