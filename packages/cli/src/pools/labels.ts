import { isDeepStrictEqual } from 'node:util';
import { ownValue } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import type { WireNode, WireNodeStub } from '@roost/shared/wire/node';
import type { WireLabelRequest, WireNodePool } from '@roost/shared/wire/pool';
import { connect } from '../client/api.ts';
import { findNodes } from '../client/find.ts';
import { serverFlags } from '../client/target.ts';
import { exitCodes } from '../command.ts';
import { type FlagValues, toggle } from '../flags.ts';
import { inform, print } from '../terminal/output.ts';
import { describeNotes } from './views.ts';

export const labelFlags = {
  overwrite: toggle('replace the value of a label that a node has; on unless -overwrite=false'),
  ...serverFlags,
};

export const labelDetails = 'KEY=VALUE sets a label, KEY= sets an empty one, and KEY- removes it.';

/** Every node is looked up first, so that a misspelt name labels none. Returns the exit code. */
export async function labelNodes(words: readonly string[], flags: FlagValues<typeof labelFlags>): Promise<number> {
  const { names, request } = parseLabelWords(words);
  const api = await connect(flags);
  const nodes = await findNodes(api, names);
  if (flags.overwrite === false) for (const node of nodes) refuseOverwriting(node, request);
  for (const node of nodes) {
    const after = await api.put<WireNode>(`/node/${node.ID}/labels`, request);
    const outcome = isDeepStrictEqual(node.Labels, after.Labels) ? 'not labeled: nothing changes' : 'labeled';
    const move = after.NodePool === node.NodePool ? 'stays in' : `moves from ${JSON.stringify(node.NodePool)} to`;
    print([`node/${node.Name} ${outcome}. It ${move} the pool ${JSON.stringify(after.NodePool)}.`]);
  }
  // Such as that two pools now select one of them.
  const notes = (await api.get<WireNodePool[]>('/node/pools')).flatMap(({ Status }) => Status.Notes);
  const isNamed = (message: string): boolean => nodes.some(({ Name }) => message.startsWith(`${Name} `));
  const problems = notes.filter(({ NeedsOperator, Message }) => NeedsOperator && isNamed(Message));
  inform(describeNotes([...new Map(problems.map((note) => [note.Message, note])).values()]));
  return exitCodes.ok;
}

function parseLabelWords(words: readonly string[]): { names: string[]; request: WireLabelRequest } {
  const isChange = (word: string): boolean => word.includes('=') || word.endsWith('-');
  const names = words.filter((word) => !isChange(word));
  const labels = new Map<string, string | null>();
  for (const word of words.filter(isChange)) {
    const at = word.indexOf('=');
    const key = word.slice(0, at);
    if (key === '') throw invalid(`${JSON.stringify(word)} names no label.`);
    if (labels.has(key)) throw invalid(`The label ${JSON.stringify(key)} is given twice.`);
    labels.set(key, at < 0 ? null : word.slice(at + 1));
  }
  if (names.length === 0) throw invalid('Name at least one node.');
  if (labels.size === 0) throw invalid('Give at least one label.');
  return { names, request: { Labels: Object.fromEntries(labels) } };
}

function refuseOverwriting({ Name, Labels }: WireNodeStub, request: WireLabelRequest): void {
  for (const [key, value] of Object.entries(request.Labels)) {
    const present = ownValue(Labels, key);
    if (value === null || present === undefined || present === value) continue;
    throw new RoostError('conflict', `Node ${JSON.stringify(Name)} already has ${key}=${present}.`, {
      hint: 'To replace it, leave out -overwrite=false.',
    });
  }
}

function invalid(message: string): RoostError {
  return new RoostError('invalid', message, { hint: `${labelDetails} For example: roost node label pi-2 ring=canary` });
}
