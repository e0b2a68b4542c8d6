import type { Route } from '../route.ts';
import { systemJob } from './test-api.ts';

const admins = ['owner', 'admin *'];
const everywhere = [...admins, 'deploy-only *', 'read-only *'];
const inWeb = [...everywhere, 'admin web', 'deploy-only web', 'read-only web'];
export const named = [...inWeb, 'admin other', 'deploy-only other', 'read-only other'];
export const strangers = ['none', 'wrong', 'expired', 'revoked', 'stopped task', 'forged task'];

/** Who gets in, and where. Every request is about the namespace "web". Paths are under /v1, and a|b gives two. */
const table: [callers: string[], requests: string][] = [
  [
    [...named, 'task', ...strangers],
    'GET status/leader|peers, GET regions, GET agent/health, PUT acl/token/onetime/exchange',
  ],
  [[], 'GET agent/program'],
  [[...named, 'task'], 'GET acl/token/self, DELETE acl/session'],
  [
    named,
    `GET namespaces, GET nodes, GET node/:id, GET node/:id/drain|allocations, GET node/pools, GET node/pool/:id,
     GET node/pool/:id/nodes|jobs|progress, GET host-configs, GET agent/self|members, PUT search, PUT validate/job,
     PUT jobs/parse, GET operator/scheduler|raft|autopilot/configuration, GET operator/autopilot/health,
     GET client/stats|metadata, PUT acl/token/onetime`,
  ],
  [
    [...inWeb, 'task'],
    'GET services, GET service/:path, GET job/:job/services, GET allocation/:id/services, GET vars, GET event/stream',
  ],
  [
    inWeb,
    `GET jobs|allocations|deployments|evaluations|rollouts|pods|frontends|ingresses|claims|grants, GET job/:job,
     GET namespace|frontend|deployment|allocation|evaluation/:id, GET allocation/:id/checks,
     GET job/:job/rollout|revisions|source|scale|versions|submission|summary|placements,
     GET job/:job/deployments|deployment|allocations|evaluations, GET client/allocation/:id/checks|stats,
     GET deployment/allocations/:id, GET evaluation/:id/allocations, GET client/fs/logs/:id, GET overview`,
  ],
  [everywhere, 'GET metrics'],
  [
    [...admins, 'admin web', 'deploy-only *', 'deploy-only web'],
    `PUT jobs, PUT job/:job, DELETE job/:job, PUT apply, PUT apply/delete, PUT job/:job/periodic/force,
     PUT job/:job/plan|revert|scale|pause|undo|restart|images|manifest|dispatch|rebalance, DELETE service/:path,
     PUT allocation/:id/stop|release, PUT deployment/promote|pause|allocation-health|fail|retry/:id,
     PUT client/allocation/:id/restart|signal, PUT job/:job/evaluate`,
  ],
  [
    [...admins, 'admin web'],
    `GET var/:path, PUT var/:path, DELETE var/:path, PUT vars/import, PUT grants/variables, PUT grants/variables/revoke,
     GET client/allocation/:id/exec, GET client/fs/ls|stat|cat|readat|stream/:id`,
  ],
  [
    admins,
    `PUT namespace, PUT namespace/:id, DELETE namespace/:id, GET acl/tokens, PUT acl/token, GET acl/token/:id,
     DELETE acl/token/:id, PUT grants/role, PUT grants/role/revoke, PUT node/:id/eligibility|drain|labels|purge,
     PUT node/pools, PUT node/pools/plan, PUT node/pool/:id, DELETE node/pool/:id, PUT node/pool/:id/steer,
     PUT agent/force-leave, PUT operator/scheduler|autopilot/configuration, DELETE operator/raft/peer,
     PUT operator/raft/transfer-leadership, GET operator/snapshot, PUT operator/snapshot,
     GET webhooks, PUT webhook/:id, PUT webhook/:id/test, DELETE webhook/:id, PUT client/metadata, PUT system/gc,
     GET volumes, GET client/volume/:id, PUT client/volume|upload/:id, DELETE client/volume/:id,
     GET agent/join-line`,
  ],
];

export const rights = new Map(
  table.flatMap(([callers, requests]) =>
    requests.split(/,\s+/).flatMap((request) => {
      const [choices = ''] = /[\w-]+(\|[\w-]+)+/.exec(request) ?? [];
      return choices.split('|').map((each) => [request.replace(choices, each).replace(' ', ' /v1/'), callers] as const);
    }),
  ),
);

const manifest = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: site, namespace: web}, spec: {
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}`;
const submission = { Job: systemJob('app', { Namespace: 'web' }) };
/** These name their namespace only in the body. */
const bodies: Record<string, object> = {
  'PUT /v1/jobs': submission,
  'PUT /v1/job/:job': submission,
  'PUT /v1/job/:job/plan': submission,
  'PUT /v1/var/:path': { Namespace: 'web', Items: { k: 'v' } },
  'PUT /v1/apply': { Files: [{ Name: 'site.yaml', Text: manifest }] },
  'PUT /v1/apply/delete': { Resources: [{ Kind: 'Deployment', Namespace: 'web', Name: 'site' }] },
};

/** A request to a route that is about the job "app" in "web", wherever the route has a way to say so. */
export function requestFor({ method, path }: Pick<Route, 'method' | 'path'>, ids: Record<string, string>) {
  const name = `${method} ${path}`;
  const kind = path.split('/')[2];
  const id = ids[kind] ?? (kind === 'namespace' ? 'web' : 'app');
  // Where an id names the namespace, the query must not count.
  const query = bodies[name] ? '' : `?namespace=${ids[kind] ? 'other' : 'web'}`;
  return { name, method, path: path.replace(/:\w+/, id) + query, body: bodies[name] };
}
