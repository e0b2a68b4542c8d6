import type { Applied } from '@roost/control/state/changes';
import { awaitsPromotion } from '@roost/control/state/lifecycle';
import type { Deployment, Node } from '@roost/control/state/records';
import type { Trace } from '../trace.ts';

/** Counts what a transaction brought about, so that an idle simulation cannot pass for a thorough one. */
export function noteOutcomes(changes: readonly Applied[], trace: Trace): void {
  trace.count('outcome: transaction stored');
  for (const { table, before, value } of changes) {
    if (table === 'deployments' && value) {
      const subject = `${value.jobKey} v${value.jobVersion}${value.reason ? ` (${value.reason})` : ''}`;
      for (const what of newsOf(before, value, deploymentFacts)) trace.outcome(what, subject);
    } else if (table === 'nodes' && value) {
      for (const what of newsOf(before, value, nodeFacts)) trace.outcome(what, value.name);
      if (before?.update && !value.update && value.configHash === before.update.hash)
        trace.outcome('host updated', value.name);
    } else if (table === 'allocations' && value && value.health === 'unhealthy' && before?.health !== 'unhealthy') {
      trace.count('outcome: allocation unhealthy');
    }
  }
}

type Facts = (string | false | undefined)[];

function newsOf<Subject>(before: Subject | undefined, after: Subject, factsOf: (subject: Subject) => Facts): string[] {
  const known = before ? factsOf(before) : [];
  return factsOf(after).filter((fact): fact is string => Boolean(fact) && !known.includes(fact));
}

function deploymentFacts({ status, groups, revert }: Deployment): Facts {
  return [
    `deployment ${status}`,
    groups.some(awaitsPromotion) && 'canaries wanted',
    groups.some((group) => group.desiredCanaries > 0 && group.isPromoted) && 'promoted',
    revert && 'reverted automatically',
  ];
}

function nodeFacts({ status, drain, update }: Node): Facts {
  return [
    `node ${status}`,
    drain?.status === 'complete' && 'drain complete',
    update && `host update at ${update.step}`,
    update?.failure && 'pool halted',
  ];
}
