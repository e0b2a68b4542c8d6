import { connect } from '../client/api.ts';
import { type ServerFlags, serverFlags } from '../client/target.ts';
import { exitCodes } from '../command.ts';
import { text } from '../flags.ts';
import { inform, print } from '../terminal/output.ts';

export const grantFlags = {
  from: text('namespace', "the variables' namespace, if it is not the job's"),
  ...serverFlags,
};

/** `outcome` completes "The tasks of JOB …". */
export async function grant<Order extends { readonly JobID: string }>(
  flags: ServerFlags,
  route: string,
  order: Order,
  outcome: string,
): Promise<number> {
  const { JobExists } = await (await connect(flags)).put<{ JobExists: boolean }>(route, order);
  print([`The tasks of ${JSON.stringify(order.JobID)} ${outcome}.`]);
  if (!JobExists) inform(['This namespace has no job of that name yet.']);
  return exitCodes.ok;
}
