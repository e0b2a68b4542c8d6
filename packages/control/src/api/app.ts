import type { HttpBindings } from '@hono/node-server';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { type Context, Hono } from 'hono';
import { PatternRouter } from 'hono/router/pattern-router';
import { identify, watcherOf } from './access.ts';
import { admit } from './admit.ts';
import { HeldAnswers, type Pace } from './held-answers.ts';
import { respond } from './respond.ts';
import type { ApiParts, Reply, Route } from './route.ts';
import { routes } from './routes/table.ts';

export function createApi(parts: ApiParts): Hono {
  // It must see every commit from now on.
  watcherOf(parts);
  const held = new HeldAnswers(parts.clock);
  // Routing on the path as it was sent keeps an escaped slash in a job's id apart from a real one.
  const app = new Hono({ router: new PatternRouter(), getPath: (request) => new URL(request.url).pathname });

  const serve = async (context: Context, choices: readonly Route[]): Promise<Response> => {
    const request = context.req.raw;
    const { outgoing }: HttpBindings = context.env;
    const pace: Pace = (whole) => held.send(outgoing, whole);
    const answer = async (): Promise<Reply> => {
      const route = choices.find(({ method }) => method === methodOf(request));
      if (!route) {
        identify(parts, request.headers, 'public');
        throw noRoute(request, choices);
      }
      const id = context.req.param('id') ?? context.req.param('job') ?? context.req.param('path') ?? '';
      return admit(parts, { route, request, id, outgoing, pace });
    };
    const reply = await answer().catch((error): Reply => ({ kind: 'error', error }));
    if (reply.kind !== 'stream' || request.method !== 'HEAD')
      return respond(request, reply, parts.log, parts.freshness?.(), pace);
    // Hono drops the body of an answer to HEAD unread, which would leave an agent's stream open.
    await reply.body.cancel();
    return respond(request, { ...reply, body: new ReadableStream() }, parts.log);
  };

  // A job's id may have slashes, so longer paths go first, and Nomad's other routes must not pass for part of an id.
  app.all(`/v1/job/:job{.+}/:missing{(?:${missingJobRoutes().join('|')})}`, (context) => serve(context, []));
  // And a pool named "drain" must not pass for the drain of a node named "pool".
  const rankOf = (path: string): number => path.length + (path.startsWith('/v1/node/pool') ? 1000 : 0);
  for (const path of [...new Set(routes.map((route) => route.path))].sort((a, b) => rankOf(b) - rankOf(a))) {
    const choices = routes.filter((route) => route.path === path);
    app.all(path.replace(/:job|:path/, '$&{.+}'), (context) => serve(context, choices));
  }
  app.notFound((context) => serve(context, []));
  return app;
}

const nomadJobRoutes = ['scale', 'dispatch', 'evaluate', 'force', 'stable', 'services', 'actions', 'action', 'tag'];

function missingJobRoutes(): string[] {
  const served = routes.map(({ path }) => path).filter((path) => path.startsWith('/v1/job/'));
  return nomadJobRoutes.filter((name) => !served.some((path) => path.endsWith(`/${name}`)));
}

function methodOf({ method }: Request): string {
  if (method === 'POST') return 'PUT';
  return method === 'HEAD' ? 'GET' : method;
}

function noRoute(request: Request, choices: readonly Route[]): RoostError {
  const path = new URL(request.url).pathname.slice(0, 200);
  if (choices.length > 0) {
    const hint = `Use ${choices.map(({ method }) => method).join(' or ')}.`;
    return new RoostError('invalid', `${path} does not take the method ${request.method}.`, { hint });
  }
  const paths = routes.map((route) => route.path);
  return new RoostError('not-found', `This server has no route ${path}.`, {
    hint:
      didYouMean(path, paths) ?? "Roost serves part of Nomad's API. Its routes are listed in docs/api-reference.md.",
  });
}
