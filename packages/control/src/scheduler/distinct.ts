import type { Constraint, Group, Job } from '@roost/shared/job';
import type { Node, Obstacle } from '../state/records.ts';
import { resolveOperand } from './constraints.ts';

/** Counts allocations against `distinct_hosts` and `distinct_property`. A rule on the job counts all of its groups. */
export class DistinctLedger {
  readonly #group: string;
  readonly #rules: readonly Rule[];

  /** Nothing for a group without such rules. */
  static of(job: Job, group: Group): DistinctLedger | undefined {
    const own = [...group.constraints, ...group.tasks.flatMap((task) => task.constraints)];
    const rules = [...rulesIn(job.constraints, true), ...rulesIn(own, false)];
    return rules.length > 0 ? new DistinctLedger(group.name, rules) : undefined;
  }

  private constructor(group: string, rules: readonly Rule[]) {
    this.#group = group;
    this.#rules = rules;
  }

  get separatesHosts(): boolean {
    return this.#rules.some(({ attribute, limit }) => attribute === hostAttribute && limit === 1);
  }

  add(node: Node, group: string): void {
    for (const { attribute, isJobWide, counts } of this.#rules) {
      const value = resolveOperand(node, attribute);
      if (value !== undefined && (isJobWide || group === this.#group)) counts.set(value, (counts.get(value) ?? 0) + 1);
    }
  }

  /** Why the node cannot take one more. */
  obstacleOn(node: Node): Obstacle | undefined {
    for (const { attribute, limit, counts } of this.#rules) {
      const value = resolveOperand(node, attribute);
      if (value === undefined)
        return { kind: 'constraint', reason: `it has no ${attribute}, which distinct_property needs` };
      if ((counts.get(value) ?? 0) < limit) continue;
      if (attribute === hostAttribute && limit === 1) return hostTaken;
      return { kind: 'constraint', reason: `distinct_property allows only ${limit} where ${attribute} is "${value}"` };
    }
    return undefined;
  }
}

export const hostTaken: Obstacle = {
  kind: 'constraint',
  reason: 'it already runs this job, and distinct_hosts allows that only once',
};

interface Rule {
  readonly attribute: string;
  readonly limit: number;
  readonly isJobWide: boolean;
  readonly counts: Map<string, number>;
}

const hostAttribute = '${node.unique.id}';

function rulesIn(constraints: readonly Constraint[], isJobWide: boolean): Rule[] {
  return constraints.flatMap(({ attribute, operator, value }): Rule[] => {
    const counts = new Map<string, number>();
    if (operator === 'distinct_property') return [{ attribute, limit: Number(value) || 1, isJobWide, counts }];
    const isOn = operator === 'distinct_hosts' && !/^(false|f|0)$/i.test(value);
    return isOn ? [{ attribute: hostAttribute, limit: 1, isJobWide, counts }] : [];
  });
}
