import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';

/** A request's query parameters. Each reader gives undefined for one that is absent, and refuses a malformed one. */
export interface Query {
  text(name: string): string | undefined;
  flag(name: string): boolean | undefined;
  count(name: string): number | undefined;
  durationMs(name: string): number | undefined;
  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined;
  /** Whether the namespace "*" takes this one in, for the caller and the route. */
  reaches(namespace: string): boolean;
}

export const region = 'global';

export function readQuery(request: Request, reaches: Query['reaches']): Query {
  const { searchParams: parameters, pathname } = new URL(request.url);
  const text = (name: string): string | undefined => parameters.get(name) || undefined;
  const read = <Value>(
    name: string,
    expected: string,
    parse: (given: string) => Value | undefined,
  ): Value | undefined => {
    const given = text(name);
    if (given === undefined) return undefined;
    const value = parse(given);
    if (value !== undefined) return value;
    const quoted = JSON.stringify(given.slice(0, 64));
    throw new RoostError('invalid', `The query parameter "${name}" should be ${expected}, not ${quoted}.`);
  };
  const query: Query = {
    text,
    reaches,
    flag: (name) => (parameters.get(name) === '' ? true : read(name, 'true or false', parseFlag)),
    count: (name) => read(name, 'a whole number', (given) => (/^\d{1,20}$/.test(given) ? Number(given) : undefined)),
    durationMs: (name) => read(name, 'a duration such as 30s', parseDurationMs),
    choice: (name, choices) => read(name, choices.join(' or '), (given) => choices.find((each) => each === given)),
  };
  const takesFilter = request.method === 'GET' && /^\/v1\/(jobs$|services$|service\/)/.test(pathname);
  refuseUnsupported(query, takesFilter ? 'filter' : undefined);
  return query;
}

/** Nomad acts on these, so an answer that ignored them would be a wrong answer. */
const unsupported = new Map([
  ['filter', 'Narrow the list with "prefix" or "namespace", or filter the answer yourself.'],
  ['diff_tag', 'Versions have no tags. Use "diff_version".'],
]);

function refuseUnsupported(query: Query, leftToRoute: string | undefined): void {
  for (const [name, hint] of unsupported) {
    if (name !== leftToRoute && query.text(name))
      throw new RoostError('unsupported', `The query parameter "${name}" is not supported.`, { hint });
  }
  query.choice('region', [region]);
}

function parseFlag(text: string): boolean | undefined {
  if (/^(1|t|true)$/i.test(text)) return true;
  return /^(0|f|false)$/i.test(text) ? false : undefined;
}

function parseDurationMs(text: string): number | undefined {
  const ns = parseDurationNs(text);
  return ns === undefined || ns < 0 ? undefined : ns / 1e6;
}
