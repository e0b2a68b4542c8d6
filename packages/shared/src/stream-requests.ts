import * as v from 'valibot';
import { type Data, uuid, wholeNumber } from './data.ts';

const position = { follow: v.boolean(), origin: v.picklist(['start', 'end']), offsetBytes: wholeNumber };
const file = { allocationId: uuid, path: v.string() };
const volume = { name: v.string(), isFolder: v.boolean() };

/** What a server may ask of an agent. The answer is a stream of bytes: what each comment says, or else none. */
export const streamRequestSchema = v.variant('kind', [
  /** The log's own bytes. */
  v.object({
    kind: v.literal('logs'),
    allocationId: uuid,
    task: v.string(),
    source: v.picklist(['stdout', 'stderr']),
    ...position,
  }),
  /** Packets, in both directions. */
  v.object({
    kind: v.literal('exec'),
    allocationId: uuid,
    task: v.string(),
    command: v.array(v.string()),
    hasTerminal: v.boolean(),
  }),
  /** A list of `FileFacts`, as JSON. */
  v.object({ kind: v.literal('list-files'), ...file }),
  /** `FileFacts`, as JSON. */
  v.object({ kind: v.literal('stat-file'), ...file }),
  /** The file's own bytes. */
  v.object({ kind: v.literal('read-file'), ...file, ...position, limitBytes: v.optional(wholeNumber) }),
  v.object({ kind: v.literal('restart'), allocationId: uuid, task: v.optional(v.string()), allTasks: v.boolean() }),
  v.object({ kind: v.literal('signal'), allocationId: uuid, task: v.optional(v.string()), signal: v.string() }),
  /** A list of `TaskUsage`, as JSON, for the tasks that run. */
  v.object({ kind: v.literal('task-usage'), allocationId: uuid }),
  /** `HostUsage`, as JSON. */
  v.object({ kind: v.literal('host-usage') }),
  /** Adds to the archive of a later `import-volume`. */
  v.object({ kind: v.literal('upload'), uploadId: uuid, offsetBytes: wholeNumber, base64: v.string() }),
  v.object({ kind: v.literal('import-volume'), ...volume, uploadId: uuid }),
  /** A tar archive. */
  v.object({ kind: v.literal('export-volume'), ...volume }),
  v.object({ kind: v.literal('delete-volume'), ...volume }),
]);
export type StreamRequest = Data<typeof streamRequestSchema>;
export type RequestOf<Kind extends StreamRequest['kind']> = Extract<StreamRequest, { kind: Kind }>;

/** An agent names these in its hello, so that a newer server does not ask it for what it cannot do. */
export const streamKinds: readonly string[] = streamRequestSchema.options.map(({ entries }) => entries.kind.literal);
