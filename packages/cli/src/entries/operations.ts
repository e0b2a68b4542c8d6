import type { CommandSpec } from '../command.ts';

export const commands: [string, () => Promise<{ readonly command: CommandSpec }>][] = [
  ['job allocs', () => import('../commands/job/allocs.ts')],
  ['job deployments', () => import('../commands/job/deployments.ts')],
  ['job rebalance', () => import('../commands/job/rebalance.ts')],
  ['job dispatch', () => import('../commands/job/dispatch.ts')],
  ['job periodic force', () => import('../commands/job/periodic-force.ts')],
  ['node drain', () => import('../commands/node/drain.ts')],
  ['alloc stop', () => import('../commands/alloc/stop.ts')],
  ['alloc release', () => import('../commands/alloc/release.ts')],
  ['operator scheduler get-config', () => import('../commands/operator/get-scheduler-config.ts')],
  ['operator scheduler set-config', () => import('../commands/operator/set-scheduler-config.ts')],
];
export const groups: [string, string][] = [
  ['job periodic', 'Launch periodic jobs by hand'],
  ['operator', 'Change how the whole cluster behaves'],
  ['operator scheduler', 'See and change how nodes are chosen'],
];
export const shortcuts: [string, string][] = [];
