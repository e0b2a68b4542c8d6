import { RoostError } from '@roost/shared/errors';
import type { StreamRequest } from '@roost/shared/protocol';
import { readWithin } from '@roost/shared/read-within';
import { didYouMean } from '@roost/shared/suggest';
import { shellWord } from '@roost/shared/words';
import * as v from 'valibot';
import type { State } from '../state/state.ts';
import type { Call } from './route.ts';
import { requireRecord } from './scope.ts';
import { tasksOf } from './wire/allocation.ts';

const answerDeadlineMs = 25_000;
const maxAnswerBytes = 16 * 1024 * 1024;

/** Has an agent do something, and returns all that it says. */
export async function tellAgent(
  { gateway, clock, request }: Call,
  nodeId: string,
  order: StreamRequest,
): Promise<Buffer> {
  const late = new AbortController();
  const cancel = clock.after(answerDeadlineMs, () => late.abort());
  try {
    const chunks = gateway.openStream(nodeId, order, AbortSignal.any([request.signal, late.signal]));
    return await readWithin(chunks, (bytes) => {
      if (bytes > maxAnswerBytes) throw new RoostError('too-large', "The agent's answer is over the limit of 16 MiB.");
    });
  } catch (cause) {
    if (!late.signal.aborted) throw cause;
    throw new RoostError('unavailable', `The node's agent did not answer within ${answerDeadlineMs / 1000}s.`, {
      cause,
    });
  } finally {
    cancel();
  }
}

export async function askAgent<Answer>(
  call: Call,
  nodeId: string,
  question: StreamRequest,
  schema: v.GenericSchema<unknown, Answer>,
): Promise<Answer> {
  const text = (await tellAgent(call, nodeId, question)).toString();
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
  if (result.success) return result.output;
  throw new RoostError('unavailable', "The node's agent gave a malformed answer.");
}

/** The node of the allocation that a call is about. `deed` completes "Cannot …". */
export function connectedNodeOf(call: Call, deed: string): Promise<string> {
  return call.cluster.read(({ state }) => {
    const { nodeId } = requireRecord(state, 'allocations', call.id);
    if (call.gateway.isConnected(nodeId)) return nodeId;
    const name = state.node(nodeId)?.name ?? nodeId;
    throw new RoostError('unavailable', `Cannot ${deed}: it is on ${name}, whose agent is not connected.`, {
      hint: `See the node: roost node status ${shellWord(name)}`,
    });
  });
}

/** The task that was named, or else the allocation's only one. */
export function taskOf({ cluster, id }: Call, named: string | undefined): Promise<string> {
  return cluster.read(({ state }) => chooseTask(state, id, named));
}

function chooseTask(state: State, allocationId: string, named: string | undefined): string {
  const names = tasksOf(state, requireRecord(state, 'allocations', allocationId)).map(({ name }) => name);
  const task = named ?? (names.length === 1 ? names[0] : undefined);
  const known = `Its tasks are: ${names.join(', ')}.`;
  if (task === undefined) throw new RoostError('invalid', 'The query parameter "task" is missing.', { hint: known });
  if (names.includes(task)) return task;
  const hint = didYouMean(task, names) ?? known;
  throw new RoostError('not-found', `This allocation has no task ${JSON.stringify(task)}.`, { hint });
}
