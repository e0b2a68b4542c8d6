import type { Assignment } from '@roost/shared/allocation';
import { messageOf, RoostError } from '@roost/shared/errors';
import { RetryLater } from '../drivers/driver.ts';
import { hideValues } from './env-sources.ts';

/** Why a task is not running. */
export interface Setback {
  /** Completes a sentence that begins with the task's name. */
  readonly cause: string;
  /** Trying again in a few seconds would meet the same refusal, and only keep an operator waiting. */
  readonly isLasting?: boolean;
  /** A registry is down, which is not the task's fault. */
  readonly isOutage?: boolean;
  readonly leastDelayMs?: number;
}

export type FallibleStep = 'carry' | 'download' | 'fetch' | 'create' | 'start';

const wording: Readonly<Record<FallibleStep, string>> = {
  carry: 'could not be given its files',
  download: 'could not get its artifact',
  fetch: 'could not get its image',
  create: 'could not be created',
  start: 'could not start',
};

/** Registries share no error codes, so their words are all that tells a wrong name or password from an outage. */
const registryRefusal =
  /not found|no such image|(manifest|name) unknown|no matching manifest|does not exist|denied|unauthorized|authentication required|no basic auth|invalid reference/i;

export function setbackOf(step: FallibleStep, error: unknown, variables: Assignment['variables']): Setback {
  const hint = error instanceof RoostError && error.hint ? ` ${error.hint}` : '';
  const cause = `${wording[step]}: ${hideValues(messageOf(error) + hint, variables)}`.replace(/\.$/, '');
  if (error instanceof RetryLater) return { cause, isOutage: true, leastDelayMs: error.delayMs };
  if (error instanceof RoostError) return { cause, isLasting: step !== 'start' && error.code !== 'unavailable' };
  return { cause, isLasting: step === 'fetch' && registryRefusal.test(messageOf(error)) };
}
