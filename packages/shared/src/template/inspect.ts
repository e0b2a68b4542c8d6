import { type AbsentFunction, absentFunctions } from './absent-functions.ts';
import { compileTemplate } from './compile.ts';
import { kvPathOf } from './kv.ts';
import type { Delimiters } from './lexer.ts';
import { parseServiceQuery, parseVariableQuery, splitAt } from './queries.ts';

/** What a template asks of the cluster, as far as its literals tell. Lines count within the template. */
export interface TemplateUses {
  readonly functions: readonly string[];
  /** The first use of each function that Roost lacks, such as `secret`. */
  readonly absent: readonly ({ readonly name: string; readonly line: number } & AbsentFunction)[];
  /** Consul's keys are among them, by their paths under kv/. */
  readonly variables: readonly VariableUse[];
  readonly services: readonly string[];
}

export interface VariableUse {
  readonly path: string;
  /** Absent for the job's own. */
  readonly namespace: string | undefined;
  /** Consul's name for it, if the template reads it as a key. */
  readonly key: string | undefined;
  readonly isPrefix: boolean;
  /** The task does not start without it. */
  readonly isRequired: boolean;
  readonly line: number;
}

/** Parses without rendering. Throws a `TemplateError` for bad syntax or an unknown function. */
export function inspectTemplate(text: string, delimiters?: Delimiters): TemplateUses {
  const { calls } = compileTemplate(text, delimiters);
  const absent = new Map<string, TemplateUses['absent'][number]>();
  const variables: VariableUse[] = [];
  const services = new Set<string>();
  for (const { name, line, literals } of calls) {
    const lack = absentFunctions.get(name);
    if (lack && !absent.has(name)) absent.set(name, { name, line, ...lack });
    const query = name === 'nomadService' ? literals.at(-1) : literals[0];
    if (query === undefined) continue;
    const use = {
      line,
      isPrefix: /List|ls|Ls|ree$/.test(name),
      isRequired: /^(key|nomadVar|safe.*|.*Safe)$/.test(name),
    };
    if (name === 'service' || name === 'nomadService') services.add(parseServiceQuery(query).name);
    else if (name.startsWith('nomadVar')) variables.push({ ...parseVariableQuery(query), key: undefined, ...use });
    else if (/^(key|keyExists|keyOrDefault|ls|safeLs|tree|safeTree)$/.test(name)) {
      const [key] = splitAt(query);
      variables.push({ path: kvPathOf(key), namespace: undefined, key, ...use });
    }
  }
  const functions = [...new Set(calls.map(({ name }) => name))].sort();
  return { functions, absent: [...absent.values()], variables, services: [...services].sort() };
}
