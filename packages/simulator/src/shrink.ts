import { play } from './play.ts';
import type { Scenario } from './scenario/draw.ts';

/** The scenario with only the steps at these places. */
export function keeping(scenario: Scenario, places: readonly number[]): Scenario {
  return { ...scenario, steps: scenario.steps.filter((_, place) => places.includes(place)) };
}

/** The places of steps that still break the invariant, none of which can be left out. */
export async function shrink(scenario: Scenario, invariant: string): Promise<number[]> {
  let places = scenario.steps.map((_, place) => place);
  for (let size = Math.ceil(places.length / 2); size >= 1; ) {
    const lengthBefore = places.length;
    for (let end = places.length; end > 0; end -= size) {
      const fewer = [...places.slice(0, Math.max(0, end - size)), ...places.slice(end)];
      const { violation } = await play(keeping(scenario, fewer), 'nothing');
      if (violation?.invariant === invariant) places = fewer;
    }
    if (size > 1 || places.length === lengthBefore) size = Math.floor(size / 2);
  }
  return places;
}
