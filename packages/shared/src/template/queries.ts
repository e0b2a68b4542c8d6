export interface ServiceQuery {
  readonly name: string;
  readonly tag: string | undefined;
  readonly datacenter: string | undefined;
  /** What follows "|", such as "any" or "passing,warning". */
  readonly filter: string | undefined;
}

/** Reads `tag.name@datacenter~near|filter`. A tag may hold dots, and a name may not. */
export function parseServiceQuery(query: string): ServiceQuery {
  const [subject = '', filter] = query.split('|');
  const [tagged, datacenter] = splitAt(subject.split('~')[0] ?? '');
  const dot = tagged.lastIndexOf('.');
  return { name: tagged.slice(dot + 1), tag: dot < 0 ? undefined : tagged.slice(0, dot), datacenter, filter };
}

/** Splits `path@namespace` or `key@datacenter`. */
export function splitAt(query: string): [string, string | undefined] {
  const at = query.lastIndexOf('@');
  return at < 0 ? [query, undefined] : [query.slice(0, at), query.slice(at + 1) || undefined];
}

/** Reads `path@namespace.region`. Roost has one region. */
export function parseVariableQuery(query: string): { readonly path: string; readonly namespace: string | undefined } {
  const [path, scope] = splitAt(query.trim());
  return { path: path.replace(/^\/+/, ''), namespace: scope?.split('.')[0] || undefined };
}
