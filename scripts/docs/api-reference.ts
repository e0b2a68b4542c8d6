import type { ApiDescription, Endpoint } from './endpoints.ts';
import { anyOf, type Schema } from './json-schema.ts';
import { code, generatedNote, page, plain, table } from './markdown.ts';
import { blockingParameters, isSocket, meaningOf, pagingParameters } from './parameters.ts';

/** The OpenAPI document's routes, for reading. */
export function apiReference({ endpoints }: ApiDescription): string {
  const subjects = [...new Set(endpoints.map(({ subject }) => subject))];
  const names = [...new Set(endpoints.flatMap(({ query }) => [...query.keys()]))].sort();
  return page([
    generatedNote,
    '# API reference',
    [
      '[openapi.yaml](openapi.yaml) has the same in OpenAPI 3.1, with the fields of each body and answer.',
      '[The HTTP API](api.md) covers access, blocking queries and errors.',
    ].join('\n'),
    [
      '*Role* is the least [role](tokens.md) that may make the call. *All* means that it must hold in every namespace,',
      "and *task* that a task's own token will do. Under *Takes*, query parameters start with `?`, and the fields that a",
      'body must have are bold.',
      `A *blocking* read takes ${blockingParameters.map(code).join(', ')},`,
      `and a *paged* one ${pagingParameters.map(code).join(', ')}.`,
    ].join('\n'),
    ...subjects.flatMap((name) => [
      `## ${name}`,
      table(
        ['Route', 'Does', 'Role', 'Takes', 'Gives'],
        endpoints.filter(({ subject }) => subject === name).map(rowOf),
      ),
    ]),
    '## Query parameters',
    table(
      ['Parameter', 'Meaning'],
      names.flatMap((name) => (meaningOf('', name) ? [[code(name), meaningOf('', name) ?? '']] : [])),
    ),
  ]);
}

function rowOf(endpoint: Endpoint): string[] {
  const { method, path, summary, needs, answers, streams } = endpoint;
  const role = needs ? [needs.role, needs.isInEveryNamespace && 'all', needs.isForTasks && 'task'] : ['none'];
  const gives = streams.size > 0 ? `A stream of ${[...streams].map(code).join(' or ')}` : nameOf(anyOf(answers));
  return [
    code(`${method} ${path}`),
    plain(summary),
    role.filter(Boolean).join(', '),
    inputsOf(endpoint).join(', '),
    isSocket(path) ? 'A WebSocket' : gives,
  ];
}

function inputsOf({ query, body }: Endpoint): string[] {
  const [isBlocking, isPaged] = [query.has('wait'), query.has('next_token')];
  const implied = [...(isBlocking ? blockingParameters : []), ...(isPaged ? pagingParameters : [])];
  const fields = body === 'bytes' ? ['bytes'] : fieldsOf(body ?? {});
  return [
    ...fields,
    ...[...query.keys()].filter((name) => !implied.includes(name)).map((name) => code(`?${name}`)),
    ...(isBlocking ? ['blocking'] : []),
    ...(isPaged ? ['paged'] : []),
  ];
}

function fieldsOf({ properties = {}, required = [] }: Schema): string[] {
  return Object.keys(properties).map((name) => (required.includes(name) ? `**${code(name)}**` : code(name)));
}

function nameOf(schema: Schema): string {
  const { $ref, anyOf: choices, items, properties, additionalProperties: others } = schema;
  if ($ref) return $ref.replace(/.*\//, '');
  if (choices) return choices.map(nameOf).join(' or ');
  if (items) return `List of ${nameOf(items)}`;
  if (properties) return code(`{${Object.keys(properties).join(', ')}}`);
  if (others) return others === true ? 'object' : `Map of ${nameOf(others)}`;
  return schema.type === 'object' ? code('{}') : String(schema.type ?? 'JSON');
}
