import { RoostError } from '@roost/shared/errors';
import { partsOfJobKey } from '@roost/shared/job';
import type { Caller } from '../access/caller.ts';
import { type AccessLevel, levelOf } from '../access/levels.ts';
import type { State } from '../state/state.ts';
import type { Query } from './query.ts';
import type { Route } from './route.ts';

/** Where the namespace that a route is about comes from. */
type Scope =
  /** With "*", a list is filtered, and a request about one thing is refused. */
  | 'query'
  /** The handler checks it, once it has read the body. */
  | 'body'
  | 'allocations'
  | 'deployments'
  | 'evaluations'
  | 'namespaces'
  /** There is none. Any role reads it, and the handler leaves out what belongs to other namespaces. */
  | 'shared';

/** The first match counts. A route that none matches is only for tokens that hold in every namespace. */
const scopes: readonly (readonly [RegExp, Scope])[] = [
  [/^PUT \/v1\/(jobs|job\/:job(\/plan)?|apply(\/delete)?|var\/:path)$/, 'body'],
  [/ \/v1\/(job\/:job|var\/:path|services?|frontends?|ingresses|claims|grants|event\/stream)(\/|$)/, 'query'],
  [/ \/v1\/(jobs|allocations|deployments|evaluations|rollouts|pods|overview|vars|vars\/import)$/, 'query'],
  [/ \/v1\/(allocation\/:id|client\/allocation\/:id|client\/fs\/\w+\/:id)(\/|$)/, 'allocations'],
  [/ \/v1\/deployment\/([\w-]+\/)?:id$/, 'deployments'],
  [/ \/v1\/evaluation\/:id(\/|$)/, 'evaluations'],
  [/^GET \/v1\/namespace\/:id$/, 'namespaces'],
  [
    / \/v1\/(nodes|host-configs|namespaces|search|validate\/job|jobs\/parse|acl\/token\/self|client\/(stats|metadata))$/,
    'shared',
  ],
  [/^(PUT \/v1\/acl\/token\/onetime|DELETE \/v1\/acl\/session)$/, 'shared'],
  [/ \/v1\/(node|agent|operator)\//, 'shared'],
];

export interface Asking {
  readonly route: Pick<Route, 'method' | 'path'>;
  readonly level: AccessLevel;
  readonly id: string;
  readonly query: Query;
}

/** Throws unless the caller may make this request, as far as that can be told without its body. */
export function checkScope(caller: Caller, state: State, { route, level, id, query }: Asking): void {
  const scope = scopeOf(route);
  if (scope && scope !== 'shared') {
    const namespace = namespaceOf(state, scope, id, query);
    // The usual refusal names the namespace, which a caller who gave only an id does not know.
    const isUnknown =
      namespace !== undefined && scope !== 'query' && scope !== 'namespaces' && !caller.mayRead(namespace);
    if (isUnknown && !caller.may(level, namespace)) {
      throw caller.refusal(level) ?? new RoostError('forbidden', 'Permission denied: this is in another namespace.');
    }
    caller.require(level, namespace);
  } else if (!levelOf(level).isReading) caller.require('operator');
  else caller.require(level, scope === 'shared' ? undefined : '*');
}

export function scopeOf({ method, path }: Asking['route']): Scope | undefined {
  return scopes.find(([pattern]) => pattern.test(`${method} ${path}`))?.[1];
}

/** Undefined for an id that names nothing, which the handler then reports. */
function namespaceOf(state: State, scope: Exclude<Scope, 'shared'>, id: string, query: Query): string | undefined {
  switch (scope) {
    case 'query': {
      const namespace = query.text('namespace') ?? 'default';
      return namespace === '*' ? undefined : namespace;
    }
    case 'body':
      return undefined;
    case 'namespaces':
      return id;
    case 'evaluations':
      return state.table(scope).get(id)?.namespace;
    case 'allocations':
    case 'deployments': {
      const record = state.table(scope).get(id);
      return record && partsOfJobKey(record.jobKey).namespace;
    }
  }
}
