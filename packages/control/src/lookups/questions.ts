import { keyOfLookup, type Lookup } from '@roost/shared/lookup';
import { changesNodeEntry, servicesChangedBy } from '../catalog/registrations.ts';
import type { Applied } from '../state/changes.ts';
import { isOccupying } from '../state/lifecycle.ts';
import type { State } from '../state/state.ts';
import { covers } from './answer.ts';

/** A lookup, however many agents ask it. */
export interface Question<Asker> {
  readonly key: string;
  readonly lookup: Lookup;
  readonly nodeId: string;
  readonly askers: Set<Asker>;
  /** Its answer as JSON, until a change may have altered that. */
  text: string | undefined;
}

/** The open questions, filed under what they depend on, so that a change visits only those that it concerns. */
export class Questions<Asker> {
  readonly #byKey = new Map<string, Question<Asker>>();
  readonly #byTopic = new Map<string, Set<Question<Asker>>>();

  ask(lookup: Lookup, nodeId: string, asker: Asker): Question<Asker> {
    // One node must never be handed the variables that were read for another.
    const key = keyOfLookup(lookup) + (lookup.kind === 'variables' ? nodeId : '');
    const question = this.#byKey.get(key) ?? { key, lookup, nodeId, askers: new Set<Asker>(), text: undefined };
    this.#byKey.set(key, question);
    for (const topic of topicsOf(lookup))
      this.#byTopic.set(topic, (this.#byTopic.get(topic) ?? new Set()).add(question));
    question.askers.add(asker);
    return question;
  }

  drop(question: Question<Asker>, asker: Asker): void {
    if (!question.askers.delete(asker) || question.askers.size > 0) return;
    this.#byKey.delete(question.key);
    for (const topic of topicsOf(question.lookup)) {
      const filed = this.#byTopic.get(topic);
      if (filed?.delete(question) && filed.size === 0) this.#byTopic.delete(topic);
    }
  }

  concernedBy(state: State, change: Applied): Question<Asker>[] {
    if (this.#byKey.size === 0) return [];
    const under = (topic: string): Question<Asker>[] => [...(this.#byTopic.get(topic) ?? [])];
    const services = servicesChangedBy(state, change).flatMap(({ namespace, name }) =>
      [...under(`service ${name}`), ...under('services')].filter(
        ({ lookup }) => lookup.kind === 'instances' && (lookup.namespace ?? namespace) === namespace,
      ),
    );
    switch (change.table) {
      case 'nodes':
        return changesNodeEntry(change) ? [...services, ...under('nodes')] : services;
      case 'allocations': {
        const [before, after] = [change.before, change.value].map(
          (each) => each && isOccupying(each) && each.jobVersion,
        );
        return before === after ? services : [...services, ...under(`allocation ${change.key}`)];
      }
      case 'variables': {
        const variable = change.value ?? change.before;
        if (!variable) return [];
        const readers = [...under(`variable ${variable.path}`), ...under('prefixes')];
        return readers.filter(({ lookup }) => lookup.kind === 'variables' && covers(lookup, variable));
      }
      case 'grants':
        return under('rights');
      case 'frontends':
        return [...services, ...under('frontends')];
      default:
        return services;
    }
  }
}

function topicsOf(lookup: Lookup): string[] {
  switch (lookup.kind) {
    case 'instances':
      return [lookup.name === undefined ? 'services' : `service ${lookup.name}`];
    case 'nodes':
    case 'frontends':
      return [lookup.kind];
    case 'variables':
      return [lookup.isPrefix ? 'prefixes' : `variable ${lookup.path}`, `allocation ${lookup.allocationId}`, 'rights'];
  }
}
