type Cycle = [string, ...string[]];

/** The cycles that a walk from `starts` runs into, each as `[a, b, a]`. Without their last steps, none is left. */
export function findCycles(starts: Iterable<string>, nextOf: (name: string) => readonly string[]): Cycle[] {
  const cycles: Cycle[] = [];
  const visited = new Set<string>();
  const visit = (name: string, trail: readonly string[]): void => {
    if (trail.includes(name)) cycles.push([name, ...trail.slice(trail.indexOf(name) + 1), name]);
    if (visited.has(name)) return;
    visited.add(name);
    for (const next of nextOf(name)) visit(next, [...trail, name]);
  };
  for (const name of starts) visit(name, []);
  return cycles;
}
