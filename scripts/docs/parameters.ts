import type { Schema } from './json-schema.ts';

/** The parameters of a blocking query, and those of a list that comes in pages. */
export const blockingParameters = ['index', 'wait', 'stale'];
export const pagingParameters = ['per_page', 'next_token', 'reverse'];

/** The source gives a parameter's name and type, but not its meaning. One that is not here goes without. */
const meanings: Readonly<Record<string, string>> = {
  namespace: '`default` if absent. `*` lists every namespace. On a write it overrides the one in the body',
  prefix: 'Keeps those whose id starts so',
  index: 'Waits until the answer differs from the one that came with this `X-Nomad-Index`',
  'stream index': 'Starts at this index, as far as the server remembers',
  wait: 'The longest wait for that, such as `30s`: 5 minutes by default, and 10 at most',
  stale: "Answers from the called server's own copy, which may lag and needs no leader",
  per_page: 'The size of a page. Without it, the whole list comes at once',
  next_token: "The previous page's `X-Nomad-NextToken`",
  reverse: 'Reverses a list that is by name. `false` gives oldest first in one that is newest first',
  cas: 'Writes only if the modify index is still this',
  node_id: "A node's whole id",
  task: "A task's name",
  path: "A path in the allocation's folder",
  origin: 'Where `offset` counts from',
  offset: 'In bytes',
  limit: 'At most this many bytes',
  follow: 'Keeps sending what is added',
  plain: 'Sends the bytes as they are, in place of JSON frames',
  all: 'Includes unhealthy instances',
  choose: 'Picks the same few instances each time, as in `2|KEY`',
  meta: "Adds each job's `Meta`",
  os: "Adds each node's `os.name`",
  purge: 'Forgets the job as well',
  diffs: 'Adds `Diffs`',
  diff_version: 'Compares every version with this one',
  topic: '`TOPIC` or `TOPIC:KEY`. Without any, all',
  payload: '`false` leaves out the records',
  command: 'A JSON list, such as `["ls","-l"]`',
};

export function meaningOf(path: string, name: string): string | undefined {
  return meanings[`${path.split('/').at(-1)} ${name}`] ?? meanings[name];
}

/** Handlers read these only to refuse them. */
const refused = /^(lock-|no_shutdown_delay$)/;

/** Accounts for what is decided before a request reaches its handler. */
export function amendQuery(path: string, read: ReadonlyMap<string, Schema>): Map<string, Schema> {
  const query = new Map([...read].filter(([name]) => !refused.test(name)));
  if (query.has('wait')) query.set('stale', { type: 'boolean' });
  if (path.startsWith('/v1/node/pool')) query.delete('filter');
  if (isSocket(path)) {
    query.set('command', { type: 'string' }).set('task', { type: 'string' });
    query.set('tty', { type: 'boolean' }).set('ws_handshake', { type: 'boolean' });
  }
  return query;
}

export function isSocket(path: string): boolean {
  return path.endsWith('/exec');
}

export function describePathParameter(path: string, name: string): string {
  if (name === 'job') return "A job's id";
  if (name === 'path') return path.startsWith('/v1/var/') ? "A variable's path" : "A service's name";
  const isUuid = /^\/v1\/(client\/(allocation|fs|upload)|allocation|deployment|evaluation|node\/:id)/.test(path);
  return isUuid ? 'A whole UUID' : 'Its name';
}
