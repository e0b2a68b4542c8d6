import type { JsonObject } from '@roost/shared/data';

/** The text that `job run -output` prints, without a final newline. It escapes what Go's encoder does. */
export function printJob(job: JsonObject): string {
  return JSON.stringify({ Job: job }, undefined, 4).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
