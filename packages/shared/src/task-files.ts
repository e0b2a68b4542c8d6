import * as v from 'valibot';
import { type Data, milliseconds, stringMap, strings, wholeNumber } from './data.ts';

/** What happens to a running task when something that it was given has changed. */
const reactionSchema = v.variant('mode', [
  v.object({ mode: v.picklist(['noop', 'restart']) }),
  v.object({ mode: v.literal('signal'), signal: v.string() }),
  v.object({
    mode: v.literal('script'),
    command: v.string(),
    args: strings,
    timeoutMs: milliseconds,
    failsOnError: v.boolean(),
  }),
]);
export type Reaction = Data<typeof reactionSchema>;

/** A file that the agent renders for a task. Paths are relative to the task's folder. */
export const templateSchema = v.object({
  /** Exactly one of these two. `sourcePath` is usually where an artifact was put. */
  text: v.optional(v.string()),
  sourcePath: v.optional(v.string()),
  destination: v.string(),
  /** Its lines of KEY=value join the task's environment. */
  isEnv: v.boolean(),
  mode: wholeNumber,
  uid: v.optional(wholeNumber),
  gid: v.optional(wholeNumber),
  leftDelimiter: v.string(),
  rightDelimiter: v.string(),
  failsOnMissingKey: v.boolean(),
  /** It is not rendered again once the task has started. */
  isOnce: v.boolean(),
  reaction: reactionSchema,
  /** The reaction waits for a random part of this. */
  splayMs: milliseconds,
  /** After a change, rendering waits for `minMs` of quiet, and no longer than `maxMs`. */
  wait: v.optional(v.object({ minMs: milliseconds, maxMs: milliseconds })),
});
export type Template = Data<typeof templateSchema>;

/** A download that must be in the task's folder before its templates are rendered. */
export const artifactSchema = v.object({
  source: v.string(),
  destination: v.string(),
  mode: v.picklist(['any', 'file', 'dir']),
  /** Such as `checksum`, `archive` and `filename`. */
  options: stringMap,
  headers: stringMap,
  isInsecure: v.boolean(),
  /** The files belong to the task's user. */
  chowns: v.boolean(),
});
export type Artifact = Data<typeof artifactSchema>;

/** The task's own token for the API, which also opens secrets/api.sock. */
export const identitySchema = v.object({
  /** As NOMAD_TOKEN. */
  isInEnv: v.boolean(),
  /** Relative to the task's folder. Absent for no file. */
  file: v.optional(v.string()),
});
export type Identity = Data<typeof identitySchema>;

/** A folder that an agent's config offers under the name `source`. */
export const groupVolumeSchema = v.object({
  name: v.string(),
  source: v.string(),
  isReadOnly: v.boolean(),
  /** The index is added to `source`, as in "data[0]". */
  isPerAllocation: v.optional(v.boolean()),
});
export type GroupVolume = Data<typeof groupVolumeSchema>;

export const volumeMountSchema = v.object({
  /** The name of one of the group's volumes. */
  volume: v.string(),
  target: v.string(),
  isReadOnly: v.boolean(),
  propagation: v.optional(v.picklist(['host-to-task', 'bidirectional'])),
  selinuxLabel: v.optional(v.string()),
});
export type VolumeMount = Data<typeof volumeMountSchema>;

/** A file that travels with the job. Its path is relative to the task's folder. */
export const carriedFileSchema = v.object({
  path: v.string(),
  /** Absent for an empty folder. */
  contentBase64: v.optional(v.string()),
  mode: wholeNumber,
  uid: v.optional(wholeNumber),
  gid: v.optional(wholeNumber),
});
export type CarriedFile = Data<typeof carriedFileSchema>;

/** A stored variable's items as files in a folder of the task's. They follow the variable, and nothing is restarted. */
export const variableFilesSchema = v.object({
  variable: v.string(),
  folder: v.string(),
  /** Absent for every item, each under its key. */
  items: v.optional(v.array(v.object({ key: v.string(), path: v.string(), mode: v.optional(wholeNumber) }))),
  mode: wholeNumber,
  uid: v.optional(wholeNumber),
  gid: v.optional(wholeNumber),
  isOptional: v.boolean(),
});
export type VariableFiles = Data<typeof variableFilesSchema>;

/** A variable holds text, so an item whose key ends in this is base64, and its file has the bytes and the bare key. */
export const binaryItemSuffix = '.base64~';
