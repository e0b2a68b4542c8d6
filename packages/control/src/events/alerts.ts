import { partsOfJobKey } from '@roost/shared/job';
import type { AlertKind } from '@roost/shared/wire/webhook';
import { shellWord, shortId } from '@roost/shared/words';
import { poolOf } from '../pools/member.ts';
import { isReadyForPromotion } from '../rollout/progress.ts';
import type { Applied } from '../state/changes.ts';
import type { Deployment, Node } from '../state/records.ts';

/** Something that a person should hear of. */
export interface Alert {
  readonly kind: AlertKind;
  /** A sentence, and what to do next. */
  readonly message: string;
}

export function alertsOf(change: Applied): Alert[] {
  if (change.table === 'deployments' && change.value) return deploymentAlerts(change.before, change.value);
  return change.table === 'nodes' && change.before && change.value ? nodeAlerts(change.before, change.value) : [];
}

function deploymentAlerts(before: Deployment | undefined, deployment: Deployment): Alert[] {
  const { namespace, jobId } = partsOfJobKey(deployment.jobKey);
  const subject = `Version ${deployment.jobVersion} of "${jobId}"${namespace === 'default' ? '' : ` in ${namespace}`}`;
  const id = shortId(deployment.id);
  if (needsPromotion(deployment) && !(before && needsPromotion(before))) {
    return [
      {
        kind: 'needs-promotion',
        message: `${subject} has healthy canaries. Promote it: roost deployment promote ${id}`,
      },
    ];
  }
  if (deployment.status !== 'failed' || before?.status === 'failed') return [];
  const revert = deployment.revert ? ` Version ${deployment.revert.toVersion} is being brought back.` : '';
  // The reason may quote a task's output, which is not for a chat room.
  return [
    {
      kind: 'rollout-failed',
      message: `${subject} failed to roll out.${revert} See why: roost deployment status ${id}`,
    },
  ];
}

function needsPromotion(deployment: Deployment): boolean {
  return deployment.status === 'running' && isReadyForPromotion(deployment);
}

function isGone({ status, awaited }: Node): boolean {
  return status === 'down' || awaited !== undefined;
}

function nodeAlerts(before: Node, node: Node): Alert[] {
  if (node.update?.failure && !before.update?.failure) {
    const message = `The ${node.update.upgrade ? 'upgrade' : 'host update'} of ${node.name} failed, which halts its pool. See why: roost pool status ${poolOf(node)}`;
    return [{ kind: 'node-degraded', message }];
  }
  // A host update may reboot it, and has an alert of its own if it does not return.
  const isExpected = node.update?.step === 'apply' || node.update?.step === 'reboot';
  if (!isGone(node) || isGone(before) || isExpected) return [];
  const state = node.awaited ? 'disconnected' : 'down';
  return [
    {
      kind: 'node-down',
      message: `The node ${node.name} is ${state}. See it: roost node status ${shellWord(node.name)}`,
    },
  ];
}
