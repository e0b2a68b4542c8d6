import type { Answer, Lookup } from '../../lookup.ts';
import type { Context } from '../context.ts';
import { Fault } from '../template-error.ts';

/** The cluster's answer. Until there is one, the template waits for `what`. */
export function ask(lookup: Lookup, what: string, context: Context): Exclude<Answer, { kind: 'refused' }> | undefined {
  context.charge(10);
  const answer = context.sources.lookup(lookup);
  if (answer?.kind === 'refused') throw new Fault(answer.message.replace(/\.$/, ''));
  if (!answer) context.waitFor(`the server to answer about ${what}`);
  return answer;
}
