import { type Data, uuid, wholeNumber } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import * as v from 'valibot';
import { entriesSchema, storeFormat } from '../store/format.ts';
import { damaged, type Members, notASnapshot, pack, unpack } from './archive.ts';

/** Covers the layout of the file. The records in it have the store's format. */
export const backupFormat = 1;

/** Far from where whole numbers stop being exact, so that they can go on rising. */
const counter = v.pipe(wholeNumber, v.maxValue(2 ** 48));

const snapshotSchema = v.object({
  clusterId: uuid,
  generation: counter,
  index: counter,
  savedAtMs: v.pipe(wholeNumber, v.maxValue(8.64e15)),
  roostVersion: v.string(),
  /** The text of the key files that it takes to read the variables and to be trusted by the agents. */
  keys: v.object({ ca: v.optional(v.string()), agentToken: v.optional(v.string()), variablesKey: v.string() }),
  entries: entriesSchema,
});
export type Snapshot = Data<typeof snapshotSchema>;

const json = v.pipe(v.string(), v.parseJson());
const metaSchema = v.pipe(
  json,
  v.object({ Roost: v.object({ Format: wholeNumber, StoreFormat: v.optional(wholeNumber, 0) }) }),
);

/** The two files are named as the stock nomad CLI expects, since it verifies what it saves. */
export function encodeSnapshot(snapshot: Snapshot): Promise<Buffer> {
  const state = Buffer.from(JSON.stringify(snapshot));
  const { clusterId, index } = snapshot;
  const Roost = { Format: backupFormat, StoreFormat: storeFormat };
  const meta = { Version: 1, ID: `${clusterId}-${index}`, Index: index, Size: state.length, Roost };
  return pack(new Map(Object.entries({ 'meta.json': Buffer.from(JSON.stringify(meta)), 'state.bin': state })));
}

/** No error quotes the content, which holds keys. */
export async function decodeSnapshot(file: Uint8Array): Promise<Snapshot> {
  const members = await unpack(file, refuseNewer);
  if (!v.safeParse(metaSchema, members.get('meta.json')?.toString()).success) throw notASnapshot();
  const snapshot = v.safeParse(v.pipe(json, snapshotSchema), members.get('state.bin')?.toString());
  if (snapshot.success) return snapshot.output;
  throw damaged('its state cannot be read');
}

/** Comes before the checksums, since a newer format may differ in everything else. */
function refuseNewer(members: Members): void {
  const meta = v.safeParse(metaSchema, members.get('meta.json')?.toString());
  if (!meta.success || (meta.output.Roost.Format <= backupFormat && meta.output.Roost.StoreFormat <= storeFormat))
    return;
  throw new RoostError('unsupported', 'The snapshot was saved by a newer Roost, in a format that this one lacks.', {
    hint: 'Upgrade Roost, then try again.',
  });
}
