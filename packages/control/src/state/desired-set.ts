import assert from 'node:assert';
import type { Assignment } from '@roost/shared/allocation';
import type { Group } from '@roost/shared/job';
import type { DesiredSet } from '@roost/shared/protocol';
import { isSameData } from '@roost/shared/same-data';
import { tokensFor } from '../access/task-token.ts';
import { allocationsIn } from '../catalog/instances.ts';
import { isOrdered, labelsOf, poolOf } from '../pools/member.ts';
import { hostOrderFor } from '../pools/reports.ts';
import { upgradeOrderFor } from '../pools/upgrades.ts';
import type { Keyring } from '../variables/keyring.ts';
import { frontendsFor, needsFrontends, needsVariable, variablesFor } from '../variables/needs.ts';
import type { Applied } from './changes.ts';
import { keptImagesOf } from './kept-images.ts';
import { isLive, isOccupying } from './lifecycle.ts';
import type { Allocation, Node } from './records.ts';
import type { State } from './state.ts';

/** Without a keyring, assignments carry no variables. */
export function desiredSetFor(state: State, nodeId: string, keyring?: Keyring): DesiredSet {
  const identity = state.table('cluster').get('identity');
  assert(identity, 'the cluster has its identity before any agent connects');
  const allocations = state.allocationsOn(nodeId);
  const stopping = allocations.filter((allocation) => isOccupying(allocation) && !isLive(allocation));
  return {
    stamp: { clusterId: identity.clusterId, generation: identity.generation, index: state.index },
    assignments: allocations.filter(isLive).map((allocation) => assignmentOf(state, allocation, stopping, keyring)),
    stopping: stopping.map(({ id }) => id),
    retained: allocations.filter((allocation) => !isOccupying(allocation)).map(({ id }) => id),
    hostOrder: hostOrderFor(state, state.node(nodeId)),
    upgradeOrder: upgradeOrderFor(state.node(nodeId)),
  };
}

/** The nodes that must hear of these changes. */
export function nodesConcernedBy(state: State, changes: readonly Applied[]): Set<string> {
  const nodeIds = new Set<string>();
  const addNodesWith = (namespace: string, needsIt: (group: Group) => boolean): void => {
    for (const allocation of allocationsIn(state, namespace).filter(isLive)) {
      const group = state.groupOf(allocation);
      if (group && needsIt(group)) nodeIds.add(allocation.nodeId);
    }
  };
  for (const { table, before, value } of changes) {
    if (table === 'allocations') {
      const allocation = value ?? before;
      if (allocation && ordersOf(before) !== ordersOf(value)) nodeIds.add(allocation.nodeId);
    } else if (table === 'nodes') {
      const isSame = attemptOf(before) === attemptOf(value) && isSameData(labelled(before), labelled(value));
      if (value && !isSame) nodeIds.add(value.id);
    } else if (table === 'versions' && before && value && before.digests !== value.digests) {
      for (const allocation of state.allocationsOf(value.jobKey)) {
        if (allocation.intent === 'prepare') nodeIds.add(allocation.nodeId);
      }
    } else if (table === 'variables') {
      const variable = value ?? before;
      if (variable) addNodesWith(variable.namespace, (group) => needsVariable(group, variable.path));
    } else if (table === 'grants') {
      const grants = value ?? before;
      for (const { namespace } of [...(before?.variables ?? []), ...(value?.variables ?? [])]) {
        if (grants?.jobKey.startsWith(`${namespace}/`))
          addNodesWith(namespace, (group) => group.tasks.some((task) => task.envSources || task.variableFiles));
      }
    } else if (table === 'frontends') {
      const frontend = value ?? before;
      if (frontend) addNodesWith(frontend.namespace, needsFrontends);
    }
  }
  return nodeIds;
}

function attemptOf(node: Node | undefined): string | undefined {
  return isOrdered(node) ? node?.update?.attemptId : upgradeOrderFor(node)?.attemptId;
}

function labelled(node: Node | undefined): Assignment['node'] {
  return node?.labels || node?.labelPool ? { meta: labelsOf(node), pool: poolOf(node) } : undefined;
}

function ordersOf(allocation: Allocation | undefined): string | undefined {
  return allocation && `${allocation.intent} ${allocation.jobVersion} ${allocation.trial} ${isOccupying(allocation)}`;
}

function assignmentOf(
  state: State,
  allocation: Allocation,
  stopping: readonly Allocation[],
  keyring: Keyring | undefined,
): Assignment {
  const version = state.version(allocation.jobKey, allocation.jobVersion);
  const group = version?.job.groups.find(({ name }) => name === allocation.group);
  assert(version && group, 'a live allocation keeps its version');
  const { namespace, id, name, type, meta, parentId, payloadBase64 } = version.job;
  return {
    id: allocation.id,
    intent: allocation.intent === 'run' ? 'run' : 'prepare',
    startAfter: stopping.filter(({ seat }) => seat === allocation.seat).map((other) => other.id),
    job: { namespace, id, name, type, version: version.version, meta, parentId, payloadBase64 },
    group: allocation.isMigration ? { ...group, update: { ...group.update, ...group.migrate } } : group,
    node: labelled(state.node(allocation.nodeId)),
    index: allocation.index,
    ports: allocation.ports,
    digests: version.digests,
    keptImages: keptImagesOf(state, version),
    resolvesTags: version.pulledAtVersion !== undefined,
    trial: allocation.trial,
    variables: keyring && variablesFor(state, keyring, namespace, group, allocation),
    tokens: keyring && tokensFor(keyring, allocation.id, group),
    frontends: frontendsFor(state, namespace, group),
  };
}
