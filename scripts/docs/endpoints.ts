import { fileURLToPath } from 'node:url';
import { levelOf } from '@roost/control/access/levels';
import type { Route } from '@roost/control/api/route';
import { scopeOf } from '@roost/control/api/route-scope';
import { routes } from '@roost/control/api/routes/table';
import * as ast from 'typescript/ast';
import { API, type Program } from 'typescript/sync';
import { type Schema, Schemas } from './json-schema.ts';
import { amendQuery } from './parameters.ts';
import { assigned, type Trace, traceHandler } from './trace-handler.ts';

export interface ApiDescription {
  /** By subject, and then by path. */
  readonly endpoints: readonly Endpoint[];
  readonly schemas: ReadonlyMap<string, Schema>;
  readonly error: Schema;
}

export interface Endpoint extends Pick<Route, 'method' | 'path' | 'summary'>, Trace {
  readonly subject: string;
  /** Undefined where no token is needed. */
  readonly needs: Needs | undefined;
}

export interface Needs {
  /** The least one. */
  readonly role: string;
  readonly isInEveryNamespace: boolean;
  /** A task's own token will do, within what it was granted. */
  readonly isForTasks: boolean;
}

/** In the order of the reference. The last match counts. */
const subjects: readonly (readonly [string, RegExp])[] = [
  ['Cluster', /./],
  ['Jobs', /^\/v1\/(jobs?|validate|rollouts|evaluations?)\b/],
  ['Deployments', /^\/v1\/deployment/],
  ['Allocations', /^\/v1\/(allocation|pods|client\/(allocation|fs))/],
  ['Manifests and services', /^\/v1\/(apply|service|frontend|ingresses|claims)/],
  ['Nodes', /^\/v1\/(node|client\/(stats|metadata))/],
  ['Pools', /^\/v1\/(node\/pool|host-configs)/],
  ['Variables and volumes', /^\/v1\/(vars?\b|volumes|client\/(volume|upload))/],
  ['Access', /^\/v1\/(acl|grants|namespace)/],
  ['Servers', /^\/v1\/(operator|agent|status|regions)/],
];

/** These take a node's credential, and belong to the agents' protocol. */
const forAgents = ['/v1/agent/program'];

const pathOf = (file: string): string => fileURLToPath(new URL(`../../${file}`, import.meta.url));

/** Joins the route table with what the compiler knows of each handler. */
export function describeApi(): ApiDescription {
  const compiler = new API({ cwd: pathOf('') });
  try {
    const { options } = compiler.parseConfigFile(pathOf('tsconfig.json'));
    const errorFile = pathOf('packages/shared/src/wire/error.ts');
    const program = compiler.createProgram([pathOf('packages/control/src/api/routes/table.ts'), errorFile], options);
    const { checker } = program.getProject();
    const schemas = new Schemas(checker);
    const handlers = handlersBySummary(program);
    const endpoints = routes
      .filter(({ path }) => !forAgents.includes(path))
      .map((route): Endpoint => {
        const { method, path, summary } = route;
        const handler = handlers.get(summary);
        if (!handler) throw new Error(`${method} ${path} must have its summary and its handler in one object literal.`);
        const [subject = ''] = subjects.findLast(([, pattern]) => pattern.test(path)) ?? [];
        const trace = traceHandler(handler, checker, schemas);
        return {
          method,
          path,
          summary,
          subject,
          needs: needsOf(route),
          ...trace,
          query: amendQuery(path, trace.query),
        };
      });
    const errorModule = checker.getSymbolOfSourceFile(errorFile);
    const error = errorModule && checker.getMemberInModuleExports(errorModule, 'WireError');
    if (!error) throw new Error(`${errorFile} has no WireError.`);
    return {
      endpoints: subjects.flatMap(([name]) => endpoints.filter(({ subject }) => subject === name).sort(byPath)),
      error: schemas.of(checker.getDeclaredTypeOfSymbol(error)),
      schemas: schemas.named,
    };
  } finally {
    compiler.close();
  }
}

/** Paths are often put together from parts, but a summary is always written out. */
function handlersBySummary(program: Program): Map<string, ast.Node> {
  const handlers = new Map<string, ast.Node>();
  const visit = (node: ast.Node): void => {
    node.forEachChild(visit);
    if (!ast.isObjectLiteralExpression(node)) return;
    const [summary, handler] = [assigned(node, 'summary'), assigned(node, 'handle')];
    if (!summary || !handler || !ast.isStringLiteral(summary)) return;
    const nameOf = (each: ast.Node): string => each.getSourceFile().fileName + each.getText();
    if (nameOf(handlers.get(summary.text) ?? handler) !== nameOf(handler)) {
      throw new Error(`Two routes with different handlers have the summary "${summary.text}". Reword one.`);
    }
    handlers.set(summary.text, handler);
  };
  for (const name of program.getSourceFileNames().filter((each) => each.includes('/control/src/api/'))) {
    program.getSourceFile(name)?.forEachChild(visit);
  }
  return handlers;
}

/** What `checkScope` will ask of a token. */
function needsOf(route: Route): Needs | undefined {
  if (route.access === 'public') return undefined;
  const scope = scopeOf(route);
  const isAboutNoNamespace = scope === undefined || scope === 'shared';
  const access = isAboutNoNamespace && !levelOf(route.access).isReading ? 'operator' : route.access;
  const { roles, isForTasks = false } = levelOf(access);
  return { role: roles[0] ?? '', isInEveryNamespace: access === 'operator' || scope === undefined, isForTasks };
}

function byPath(a: Endpoint, b: Endpoint): number {
  // A collection goes before its members.
  const keyOf = ({ path, method }: Endpoint): string =>
    `${path.replace(/^(\/v1\/(?:node\/pool|acl\/token|\w+?))s$/, '$1')} ${['GET', 'PUT', 'DELETE'].indexOf(method)}`;
  return keyOf(a) < keyOf(b) ? -1 : 1;
}
