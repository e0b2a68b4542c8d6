import { RoostError } from '@roost/shared/errors';
import {
  schedulerAlgorithms,
  type WireAllocationStopResponse,
  type WireRebalanceResponse,
  type WireSchedulerConfigResponse,
} from '@roost/shared/wire/operations';
import * as v from 'valibot';
import { rebalanceJob, releaseAllocation, stopAllocationByHand } from '../../commands/allocations.ts';
import type { Receipt } from '../../commands/receipts.ts';
import { setSchedulerAlgorithm } from '../../commands/scheduler-settings.ts';
import type { SchedulerSettings } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { Transaction } from '../../transaction.ts';
import { readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { flag, readBody } from '../body.ts';
import { type Call, json, type Reply, type Route, writing } from '../route.ts';
import { jobKeyIn, requireHead, requireRecord } from '../scope.ts';
import { wireIndexes } from '../wire/stamps.ts';

const configPath = '/v1/operator/scheduler/configuration';

export const schedulingRoutes: readonly Route[] = [
  { ...writing, path: '/v1/allocation/:id/stop', summary: 'Stop an allocation, and replace it', handle: stop },
  {
    ...writing,
    path: '/v1/allocation/:id/release',
    summary: 'Let work leave the node that has its data',
    handle: (call) => actOnAllocation(call, releaseAllocation),
  },
  { ...writing, path: '/v1/job/:job/rebalance', summary: "Restore a job's spread", handle: rebalance },
  { method: 'GET', access: 'read', path: configPath, summary: "Read the scheduler's settings", handle: readConfig },
  {
    method: 'PUT',
    access: 'operator',
    path: configPath,
    summary: "Change the scheduler's settings",
    handle: writeConfig,
  },
];

async function stop(call: Call): Promise<Reply> {
  if (!call.query.flag('no_shutdown_delay')) return actOnAllocation(call, stopAllocationByHand);
  throw new RoostError('unsupported', 'The query parameter "no_shutdown_delay" is not supported.', {
    hint: "Leave it out, or lower the job's shutdown_delay first.",
  });
}

async function actOnAllocation(
  { cluster, id }: Call,
  command: (transaction: Transaction, id: string) => Receipt,
): Promise<Reply> {
  const { evaluationId, index } = await cluster.execute((transaction) => {
    requireRecord(transaction.state, 'allocations', id);
    return command(transaction, id);
  });
  return json({ EvalID: evaluationId, Index: index } satisfies WireAllocationStopResponse, index);
}

async function rebalance(call: Call): Promise<Reply> {
  const { DryRun } = await readBody(call.request, v.object({ DryRun: flag }));
  const jobKey = jobKeyIn(call);
  const command = (transaction: Transaction): WireRebalanceResponse => {
    const { moves, deploymentId = '' } = rebalanceJob(transaction, requireHead(transaction.state, jobKey).key);
    return { Moves: moves, DeploymentID: DryRun || moves === 0 ? '' : deploymentId };
  };
  return json(await (DryRun ? call.cluster.preview(command) : call.cluster.execute(command)));
}

function settingsIn(state: State): SchedulerSettings {
  return state.table('settings').get('scheduler') ?? { algorithm: 'binpack', createIndex: 0, modifyIndex: 0 };
}

function readConfig(call: Call): Promise<Reply> {
  return readOne(call, [topics.all('settings')], ({ state }): WireSchedulerConfigResponse => {
    const settings = settingsIn(state);
    return {
      SchedulerConfig: {
        SchedulerAlgorithm: settings.algorithm,
        PreemptionConfig: {
          SystemSchedulerEnabled: false,
          SysBatchSchedulerEnabled: false,
          BatchSchedulerEnabled: false,
          ServiceSchedulerEnabled: false,
        },
        MemoryOversubscriptionEnabled: false,
        RejectJobRegistration: false,
        PauseEvalBroker: false,
        ...wireIndexes(settings),
      },
    };
  });
}

const configSchema = v.object({
  SchedulerAlgorithm: v.picklist(schedulerAlgorithms),
  PreemptionConfig: v.nullish(v.record(v.string(), flag), {}),
  MemoryOversubscriptionEnabled: flag,
  RejectJobRegistration: flag,
  PauseEvalBroker: flag,
});

async function writeConfig({ cluster, request, query }: Call): Promise<Reply> {
  const { SchedulerAlgorithm, PreemptionConfig, ...switches } = await readBody(request, configSchema);
  const asked = { ...switches, PreemptionConfig: Object.values(PreemptionConfig).includes(true) };
  const [unsupported] = Object.entries(asked).find(([, isOn]) => isOn) ?? [];
  if (unsupported) {
    throw new RoostError('unsupported', `"${unsupported}" is not supported.`, {
      hint: 'Only "SchedulerAlgorithm" can be changed.',
    });
  }
  const expectedIndex = query.count('cas');
  const response = await cluster.execute((transaction) => {
    const Updated = expectedIndex === undefined || expectedIndex === settingsIn(transaction.state).modifyIndex;
    if (Updated) setSchedulerAlgorithm(transaction, SchedulerAlgorithm);
    return { Updated, Index: settingsIn(transaction.state).modifyIndex };
  });
  return json(response, Math.max(1, response.Index));
}
