import { RoostError } from '@roost/shared/errors';
import * as v from 'valibot';

/** Covers the snapshot, the journal and the shapes of the records in them. */
export const storeFormat = 1;

export const restoreHint =
  'Restore the data directory from a backup. Or move it aside to start a new cluster, which agents must join afresh.';

export const entriesSchema = v.array(
  v.object({
    table: v.string(),
    key: v.string(),
    value: v.optional(v.custom<object>((value) => typeof value === 'object' && value !== null)),
  }),
);

/** Comes before any other check, since a newer format may differ in everything else. */
export function refuseNewerFormat(file: string, content: unknown): void {
  if (!v.is(v.object({ format: v.number() }), content) || content.format <= storeFormat) return;
  const message = `${file} has format ${content.format}, from a newer Roost. This one reads up to format ${storeFormat}.`;
  throw new RoostError('unsupported', message, {
    hint: 'Run the newer Roost again, or restore a backup from before the upgrade.',
  });
}

export function damaged(file: string, reason: string, hint = restoreHint): RoostError {
  return new RoostError('invalid', `Cannot read ${file}: ${reason}.`, { hint });
}
