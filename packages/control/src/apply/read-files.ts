import type { Bundle } from '@roost/jobspec/bundle';
import type { WireFile } from '@roost/shared/wire/apply';
import * as v from 'valibot';
import { readAside } from '../reading/read-aside.ts';

const named = { Name: v.string(), Text: v.string() };

/** The `Files` of a request. */
export const filesSchema = v.array(
  v.object({
    ...named,
    VariableFlags: v.optional(v.record(v.string(), v.string())),
    VariableFiles: v.optional(v.array(v.object(named))),
    Reads: v.optional(v.record(v.string(), v.union([v.string(), v.boolean(), v.array(v.string())]))),
  }),
);

export async function readFiles(files: readonly WireFile[], namespace?: string): Promise<Bundle> {
  const source = ({ Name, Text }: WireFile): { file: string; text: string } => ({ file: Name, text: Text });
  const sealed = files.map((file) => ({
    ...source(file),
    variableFlags: file.VariableFlags,
    variableFiles: file.VariableFiles?.map(source),
    reads: file.Reads,
  }));
  return readAside('manifests', sealed, namespace);
}
