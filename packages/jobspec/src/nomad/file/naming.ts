import { RoostError } from '@roost/shared/errors';

/** Runs `action`, and says in a RoostError that it throws whose value was wrong. */
export function naming<Result>(subject: string, action: () => Result, fallbackHint?: string): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    const reason = error.message.charAt(0).toLowerCase() + error.message.slice(1);
    const { code, place, hint = fallbackHint } = error;
    throw new RoostError(code, `Wrong value for ${subject}: ${reason}`, { place, hint, cause: error });
  }
}
