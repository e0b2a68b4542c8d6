import type { Route } from './api.ts';

/** With `checkIndex`, the server acts only if that is still the variable's modify index. */
export function variableRoute(path: string, checkIndex?: number): Route {
  return { path: `/var/${encodeURIComponent(path.replace(/^\/+|\/+$/g, ''))}`, query: { cas: checkIndex } };
}
