import type { CommandSpec } from '../command.ts';

export const commands: [string, () => Promise<{ readonly command: CommandSpec }>][] = [
  ['get', () => import('../commands/get.ts')],
  ['describe', () => import('../commands/describe.ts')],
  ['edit', () => import('../commands/edit.ts')],
  ['set image', () => import('../commands/set/image.ts')],
  ['scale', () => import('../commands/scale.ts')],
  ['job scale', () => import('../commands/job/scale.ts')],
  ['rollout status', () => import('../commands/rollout/status.ts')],
  ['rollout history', () => import('../commands/rollout/history.ts')],
  ['rollout pause', () => import('../commands/rollout/pause.ts')],
  ['rollout resume', () => import('../commands/rollout/resume.ts')],
  ['rollout undo', () => import('../commands/rollout/undo.ts')],
  ['rollout restart', () => import('../commands/rollout/restart.ts')],
];
export const groups: [string, string][] = [
  ['rollout', "Follow, pause and undo a job's revisions"],
  ['set', 'Change one thing about a job'],
];
export const shortcuts: [string, string][] = [];
