import { partsOfJobKey } from '@roost/shared/job';
import type { WireEvent } from '@roost/shared/wire/event';
import { wireAllocationStub } from '../api/wire/allocation.ts';
import { wireDeployment } from '../api/wire/deployment.ts';
import { wireEvaluation } from '../api/wire/evaluation.ts';
import { wireJobStub } from '../api/wire/job.ts';
import { wireNodeStub } from '../api/wire/node.ts';
import { wireIndexes } from '../api/wire/stamps.ts';
import type { Applied } from '../state/changes.ts';
import { awaitsPromotion } from '../state/lifecycle.ts';
import type { Allocation, Deployment, Node } from '../state/records.ts';
import type { World } from '../world.ts';
import { serviceEventsOf } from './service-events.ts';

/** Its payload is worked out only for a reader who wants it. Payloads are list entries, which hold no secrets. */
export interface Event extends Omit<WireEvent, 'Index' | 'Payload'> {
  describe(): unknown;
}

export function eventsOf(world: World, change: Applied): Event[] {
  const { state } = world;
  const cluster = { Key: change.key, Namespace: '', FilterKeys: [] };
  switch (change.table) {
    case 'jobs': {
      const head = change.value;
      const { namespace: Namespace, jobId: ID } = partsOfJobKey(change.key);
      const describe = (): object =>
        head && state.version(head.key, head.version) ? wireJobStub(world, head) : { ID, Namespace };
      const Type = head && !head.isStopped ? 'JobRegistered' : 'JobDeregistered';
      return [{ Topic: 'Job', Type, Key: ID, Namespace, FilterKeys: [], describe }];
    }
    case 'allocations':
      if (!change.value) return [];
      return [allocationEvent(world, change.before, change.value), ...serviceEventsOf(change.before, change.value)];
    case 'deployments':
      return change.value ? [deploymentEvent(world, change.before, change.value)] : [];
    case 'evaluations': {
      const { value } = change;
      if (!value) return [];
      const about = { Key: value.id, Namespace: value.namespace, FilterKeys: [value.jobId, value.deploymentId ?? ''] };
      return [{ Topic: 'Evaluation', Type: 'EvaluationUpdated', ...about, describe: () => wireEvaluation(value) }];
    }
    case 'nodes': {
      const node = change.value ?? change.before;
      const Type = nodeEventType(change.before, change.value);
      return node ? [{ Topic: 'Node', Type, ...cluster, describe: () => wireNodeStub(node) }] : [];
    }
    case 'pools':
    case 'poolCourses': {
      const Type = change.value ? 'NodePoolUpserted' : 'NodePoolDeleted';
      return [{ Topic: 'NodePool', Type, ...cluster, describe: () => ({ Name: change.key }) }];
    }
    case 'variables': {
      const variable = change.value ?? change.before;
      if (!variable) return [];
      const { namespace: Namespace, path: Path } = variable;
      const Type = change.value ? 'VariableUpserted' : 'VariableDeleted';
      const describe = (): object => ({ Namespace, Path, ...wireIndexes(variable) });
      return [{ Topic: 'Variable', Type, Key: Path, Namespace, FilterKeys: [], describe }];
    }
    default:
      return [];
  }
}

function allocationEvent({ state }: World, before: Allocation | undefined, allocation: Allocation): Event {
  const { namespace, jobId } = partsOfJobKey(allocation.jobKey);
  const isStopped = allocation.intent === 'stop' && before?.intent !== 'stop';
  return {
    Topic: 'Allocation',
    Type: before ? (isStopped ? 'AllocationUpdateDesiredStatus' : 'AllocationUpdated') : 'AllocationCreated',
    Key: allocation.id,
    Namespace: namespace,
    FilterKeys: [jobId, allocation.deploymentId ?? '', allocation.nodeId],
    describe: () => wireAllocationStub(state, allocation),
  };
}

function deploymentEvent(world: World, before: Deployment | undefined, deployment: Deployment): Event {
  const { namespace, jobId } = partsOfJobKey(deployment.jobKey);
  const isPromoted = deployment.groups.some(
    ({ name, isPromoted }) => isPromoted && before?.groups.some((each) => each.name === name && awaitsPromotion(each)),
  );
  return {
    Topic: 'Deployment',
    Type: isPromoted ? 'DeploymentPromotion' : 'DeploymentStatusUpdate',
    Key: deployment.id,
    Namespace: namespace,
    FilterKeys: [jobId],
    describe: () => wireDeployment(world, deployment),
  };
}

function nodeEventType(before: Node | undefined, node: Node | undefined): string {
  if (!before || !node) return node ? 'NodeRegistration' : 'NodeDeregistration';
  if (before.drain?.status !== node.drain?.status) return 'NodeDrain';
  return before.isEligible === node.isEligible ? 'NodeStreamEvent' : 'NodeEligibility';
}
