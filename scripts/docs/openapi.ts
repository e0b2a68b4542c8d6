import { roostVersion } from '@roost/shared/version';
import { errorMediaType } from '@roost/shared/wire/common';
import { Document, isCollection, isMap, isScalar, visit } from 'yaml';
import type { ApiDescription, Endpoint, Needs } from './endpoints.ts';
import { anyOf, type Schema } from './json-schema.ts';
import { blockingParameters, describePathParameter, isSocket, meaningOf, pagingParameters } from './parameters.ts';

const text = { type: 'string' };
const headers = {
  Index: { description: 'Pass it back as `index` to wait for a change', schema: { type: 'integer' } },
  NextToken: { description: 'Pass it back as `next_token`. Absent on the last page', schema: text },
  Warnings: { description: 'The first 2 KiB of any warnings, percent-encoded', schema: text },
};
const sharedParameters = ['namespace', 'prefix', ...blockingParameters, ...pagingParameters];

export function openApiDocument({ endpoints, schemas, error }: ApiDescription): string {
  const paths: Record<string, object> = {};
  for (const endpoint of endpoints) {
    const path = endpoint.path.replace(/:(\w+)/, '{$1}');
    paths[path] = { ...(paths[path] ?? pathItemOf(endpoint)), [endpoint.method.toLowerCase()]: operationOf(endpoint) };
  }
  const parameters = sharedParameters.map((name) => {
    const user = endpoints.find((each) => isShared(each, name) && each.query.has(name));
    return [name, user && queryParameter(user, name)];
  });
  return toYaml({
    openapi: '3.1.0',
    info: {
      title: 'Roost',
      version: roostVersion,
      description: "Nomad's /v1 API, with additions. POST works wherever PUT does. See api.md for the conventions.",
    },
    servers: [{ url: 'https://127.0.0.1:4646' }],
    security: [{ token: [] }, { bearer: [] }],
    tags: [...new Set(endpoints.map(({ subject }) => subject))].map((name) => ({ name })),
    paths,
    components: {
      securitySchemes: {
        token: { type: 'apiKey', in: 'header', name: 'X-Nomad-Token' },
        bearer: { type: 'http', scheme: 'bearer' },
      },
      parameters: Object.fromEntries(parameters),
      headers,
      responses: {
        Error: {
          description: 'What went wrong, and what to do. It is JSON if `Accept` asks for that',
          content: { 'text/plain': { schema: text }, [errorMediaType]: { schema: error } },
        },
      },
      schemas: Object.fromEntries([...schemas].sort(([a], [b]) => (a < b ? -1 : 1))),
    },
  });
}

function pathItemOf({ path }: Endpoint): object {
  const [, name] = /:(\w+)/.exec(path) ?? [];
  if (!name) return {};
  const description = describePathParameter(path, name);
  return { parameters: [{ name, in: 'path', required: true, description, schema: text }] };
}

function operationOf(endpoint: Endpoint): object {
  const { method, path, summary, subject, needs, query, body, conflicts } = endpoint;
  const words = [method.toLowerCase(), ...path.replace(':', 'by-').split(/[/-]/).slice(2)];
  const parameters = [...query.keys()].map((name) =>
    isShared(endpoint, name) ? ref('parameters', name) : queryParameter(endpoint, name),
  );
  const conflict = { description: 'What is in the way', content: { 'application/json': { schema: anyOf(conflicts) } } };
  return {
    operationId: words.join('-').replace(/-(.)/g, (_, letter: string) => letter.toUpperCase()),
    tags: [subject],
    summary,
    ...(needs ? { description: describeNeeds(needs) } : { security: [] }),
    ...(parameters.length > 0 && { parameters }),
    ...(body && { requestBody: requestBodyOf(body) }),
    responses: {
      ...(isSocket(path) ? { 101: { description: 'A WebSocket' } } : { 200: successOf(endpoint) }),
      ...(conflicts.length > 0 && { 409: conflict }),
      default: ref('responses', 'Error'),
    },
  };
}

function describeNeeds({ role, isInEveryNamespace, isForTasks }: Needs): string {
  const roles = role === 'read-only' ? 'any role' : `the role ${role}${role === 'admin' ? '' : ' or admin'}`;
  return `Needs ${roles}${isInEveryNamespace ? ' in every namespace' : ''}${isForTasks ? ", or a task's token" : ''}.`;
}

function isShared({ path }: Endpoint, name: string): boolean {
  return sharedParameters.includes(name) && meaningOf(path, name) === meaningOf('', name);
}

function queryParameter({ path, query }: Endpoint, name: string): object {
  return { name, in: 'query', description: meaningOf(path, name), schema: query.get(name) };
}

function requestBodyOf(body: Schema | 'bytes'): object {
  if (body === 'bytes') return { required: true, content: { 'application/octet-stream': {} } };
  return { ...(body.required && { required: true }), content: { 'application/json': { schema: body } } };
}

function successOf({ query, answers, streams, hasWarnings }: Endpoint): object {
  const sent = {
    ...(query.has('wait') && { 'X-Nomad-Index': ref('headers', 'Index') }),
    ...(query.has('next_token') && { 'X-Nomad-NextToken': ref('headers', 'NextToken') }),
    ...(hasWarnings && { 'X-Roost-Warnings': ref('headers', 'Warnings') }),
  };
  return {
    description: streams.size > 0 ? 'A stream' : 'OK',
    ...(Object.keys(sent).length > 0 && { headers: sent }),
    content: {
      ...(answers.length > 0 && { 'application/json': { schema: anyOf(answers) } }),
      ...Object.fromEntries([...streams].map((mediaType) => [mediaType, {}])),
    },
  };
}

function ref(section: string, name: string): object {
  return { $ref: `#/components/${section}/${name}` };
}

const longestFlow = 150;

/** Whatever is short stands on one line. */
function toYaml(value: object): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  document.commentBefore = ' Made from the code by `npm run docs`. Do not edit.';
  visit(document, {
    Pair(_, { key, value: node }) {
      if (!isCollection(node)) return;
      const name = isScalar(key) ? key.value : undefined;
      const isOutline = isMap(node) && ['properties', 'responses'].includes(String(name));
      node.flow = node.items.every(isScalar) || (!isOutline && JSON.stringify(node).length <= longestFlow);
    },
    Map(key, node) {
      if (typeof key === 'number') node.flow = JSON.stringify(node).length <= longestFlow;
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, singleQuote: true });
}
