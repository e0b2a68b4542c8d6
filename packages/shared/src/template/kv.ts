/** The Consul key `a/b` is the variable `kv/a/b`, with this one item. */
export const kvItem = 'value';

const kvPrefix = 'kv/';

/** What a variable's path cannot hold, and "~" itself, is written as ~XX for each UTF-8 byte. */
export function kvPathOf(key: string): string {
  const encode = (run: string): string => Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '~$&');
  return kvPrefix + key.replace(/^\/+/, '').replace(/[^A-Za-z0-9_/-]+/g, encode);
}

/** Absent for a path that is not under kv/. */
export function kvKeyOf(path: string): string | undefined {
  if (!path.startsWith(kvPrefix)) return undefined;
  const decode = (run: string): string => Buffer.from(run.replaceAll('~', ''), 'hex').toString();
  return path.slice(kvPrefix.length).replace(/(?:~[0-9A-F]{2})+/g, decode);
}
