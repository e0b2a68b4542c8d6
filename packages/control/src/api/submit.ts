import type { Notice } from '@roost/shared/errors';
import type { WireChangeResponse } from '@roost/shared/wire/rollout';
import { jobWords } from '@roost/shared/words';
import * as v from 'valibot';
import { requireJob, type Submitted } from '../commands/jobs.ts';
import type { Transaction } from '../transaction.ts';
import { type Call, json, type Reply } from './route.ts';
import { wireWarnings } from './wire/notice.ts';

const maxChangeCauseLength = 64 * 1024;
export const changeCauseSchema = v.pipe(
  v.nullish(v.pipe(v.string(), v.maxLength(maxChangeCauseLength))),
  v.transform((text) => text || undefined),
);

/** Runs a command that may make a version of a job, and answers as Nomad answers a registration. */
export async function submit(
  { cluster }: Call,
  jobKey: string,
  command: (transaction: Transaction) => Submitted & { readonly notices?: readonly Notice[] },
): Promise<Reply> {
  const response = await cluster.execute((transaction): WireChangeResponse => {
    const { evaluationId, index, deploymentId, version, isNewVersion, isHeld, notices = [] } = command(transaction);
    const head = requireJob(transaction.state, jobKey);
    const { job, revision } = transaction.state.currentVersion(head);
    const held = {
      message: `${JSON.stringify(job.id)} is paused: counts apply now, and other changes wait.`,
      hint: `Roll them out: roost rollout resume ${jobWords(job)}`,
    };
    return {
      EvalID: evaluationId,
      EvalCreateIndex: index,
      JobModifyIndex: head.modifyIndex,
      Index: index,
      Warnings: wireWarnings(isHeld ? [...notices, held] : notices),
      Version: version,
      Revision: revision,
      IsNewVersion: isNewVersion,
      IsHeld: isHeld,
      DeploymentID: deploymentId ?? '',
    };
  });
  return json(response, response.Index);
}
