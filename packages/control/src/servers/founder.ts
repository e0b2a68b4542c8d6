import { compareText } from '@roost/shared/text-order';
import type { Candidate, FreshView } from './peer-protocol.ts';

/**
 * Whom a fresh server wants for the founder, given the other fresh servers that have just answered it: the lowest id,
 * once it sees as many servers as it expects. It leaves a choice only when that server has itself chosen another, or
 * has started afresh. A silent one may be founding the cluster, so no server's support ever counts for two founders.
 */
export function chooseFounder(self: FreshView, others: readonly FreshView[]): Candidate | undefined {
  const { choice } = self;
  if (choice && choice.id !== self.id) {
    const chosen = others.find(({ url }) => url === choice.url);
    const hasWithdrawn = chosen && (chosen.id !== choice.id || (chosen.choice && chosen.choice.id !== choice.id));
    if (!hasWithdrawn) return choice;
  }
  if (others.length + 1 < self.expectedServers) return undefined;
  const { id, url } = others.reduce((lowest, other) => (compareText(other.id, lowest.id) < 0 ? other : lowest), self);
  return { id, url };
}

export function isFounder(self: FreshView, others: readonly FreshView[]): boolean {
  const supporters = [self, ...others].filter(({ choice }) => choice?.id === self.id);
  return self.choice?.id === self.id && supporters.length >= self.expectedServers;
}
