import type { CommandSpec } from './command.ts';
import * as manifests from './entries/manifests.ts';
import * as operations from './entries/operations.ts';
import * as resources from './entries/resources.ts';
import * as rollouts from './entries/rollouts.ts';
import * as servers from './entries/servers.ts';
import * as snapshots from './entries/snapshots.ts';

type Load = () => Promise<{ readonly command: CommandSpec }>;

/** Every command, in the order of the help. A call loads only the one that it runs. */
export const commands: ReadonlyMap<string, Load> = new Map<string, Load>([
  ['dev', () => import('./commands/dev.ts')],
  ['server', () => import('./commands/server.ts')],
  ['agent', () => import('./commands/agent.ts')],
  ['job init', () => import('./commands/job/init.ts')],
  ['job validate', () => import('./commands/job/validate.ts')],
  ['job plan', () => import('./commands/job/plan.ts')],
  ['job run', () => import('./commands/job/run.ts')],
  ['job status', () => import('./commands/job/status.ts')],
  ['job inspect', () => import('./commands/job/inspect.ts')],
  ['job history', () => import('./commands/job/history.ts')],
  ['job revert', () => import('./commands/job/revert.ts')],
  ['job stop', () => import('./commands/job/stop.ts')],
  ['deployment list', () => import('./commands/deployment/list.ts')],
  ['deployment status', () => import('./commands/deployment/status.ts')],
  ['deployment promote', () => import('./commands/deployment/promote.ts')],
  ['deployment fail', () => import('./commands/deployment/fail.ts')],
  ['deployment pause', () => import('./commands/deployment/pause.ts')],
  ['deployment resume', () => import('./commands/deployment/resume.ts')],
  ['deployment retry', () => import('./commands/deployment/retry.ts')],
  ['node status', () => import('./commands/node/status.ts')],
  ['node eligibility', () => import('./commands/node/eligibility.ts')],
  ['node purge', () => import('./commands/node/purge.ts')],
  ['alloc status', () => import('./commands/alloc/status.ts')],
  ['alloc logs', () => import('./commands/alloc/logs.ts')],
  ['eval status', () => import('./commands/eval/status.ts')],
  ...manifests.commands,
  ...resources.commands,
  ...rollouts.commands,
  ...operations.commands,
  ...servers.commands,
  ...snapshots.commands,
  ['version', () => import('./commands/version.ts')],
]);

export const groupSummaries: ReadonlyMap<string, string> = new Map([
  ['job', 'Run, inspect and stop jobs'],
  ['deployment', 'Watch and steer the rollout of a job'],
  ['node', 'See and manage the hosts'],
  ['alloc', 'See one instance of a job, and its logs'],
  ...manifests.groups,
  ...resources.groups,
  ...rollouts.groups,
  ...operations.groups,
  ...servers.groups,
  ...snapshots.groups,
  ['eval', 'See what the scheduler made of a request'],
]);

/** Nomad's other names for commands. */
export const shortcuts: ReadonlyMap<string, string> = new Map([
  ...['run', 'plan', 'validate', 'status', 'stop', 'inspect', 'init'].map((verb) => [verb, `job ${verb}`] as const),
  ['logs', 'alloc logs'],
  ['job promote', 'deployment promote'],
  ...manifests.shortcuts,
  ...resources.shortcuts,
  ...rollouts.shortcuts,
  ...operations.shortcuts,
  ['-v', 'version'],
  ['-version', 'version'],
  ['--version', 'version'],
]);
