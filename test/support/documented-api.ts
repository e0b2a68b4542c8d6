import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import Ajv from 'ajv/dist/2020.js';
import { expect } from 'vitest';
import { parse } from 'yaml';
import type { LocalCluster } from './local-cluster.ts';

export const document = parse(readFileSync(new URL('../../docs/openapi.yaml', import.meta.url), 'utf8'));

/** By names such as `GET /v1/job/{job}`. */
export const operations = new Map<string, any>(
  Object.entries<any>(document.paths).flatMap(([path, { parameters, ...methods }]) =>
    Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation] as const),
  ),
);

interface Request {
  id?: string;
  query?: Record<string, string>;
  body?: object;
  accept?: string;
}

/** Calls a real server, and holds both the request and the answer against the OpenAPI document. */
export function documentedApi(cluster: LocalCluster) {
  const ajv = new Ajv({ strict: false, allErrors: true });
  ajv.addSchema({ components: closed(document.components) }, 'api');
  const check = (what: string, schema: object, value: unknown) => {
    const validate = ajv.compile(JSON.parse(JSON.stringify(closed(schema)).replaceAll('"#/', '"api#/')));
    validate(value);
    const problems = (validate.errors ?? []).map((e) => `${e.instancePath} ${e.message} ${JSON.stringify(e.params)}`);
    expect.soft(problems, what).toEqual([]);
  };
  const answered = new Set<string>();

  async function call(name: string, { id = '', query = {}, body, accept = '*/*' }: Request = {}, status = 200) {
    const operation = operations.get(name);
    const [method, path] = name.split(' ');
    const parameters = (operation.parameters ?? []).map((each) => resolved(each).name);
    expect.soft(parameters, name).toEqual(expect.arrayContaining(Object.keys(query)));
    if (body) check(`The body of ${name}`, operation.requestBody.content['application/json'].schema, body);

    const url = `${cluster.url}${path.replace(/\{\w+\}/, id)}?${new URLSearchParams(query)}`;
    const headers = { 'X-Nomad-Token': cluster.serverFile('admin.token'), Accept: accept };
    const request = https.request(url, { method, headers, ca: cluster.serverFile('ca.pem') });
    const [response] = await once(request.end(body && JSON.stringify(body)), 'response');
    const described = resolved(operation.responses[response.statusCode] ?? operation.responses.default);
    const mediaType = response.headers['content-type'].replace(/;.*/, '');
    expect.soft(Object.keys(described.content), name).toContain(mediaType);
    const { schema } = described.content[mediaType] ?? {};
    const text = schema ? Buffer.concat(await response.toArray()).toString() : '';
    request.destroy();
    expect.soft(response.statusCode, `${name}: ${text}`).toBe(status);
    if (described.headers?.['X-Nomad-Index']) expect.soft(response.headers['x-nomad-index'], name).toMatch(/^\d+$/);
    if (response.headers['x-nomad-nexttoken']) expect.soft(described.headers, name).toHaveProperty('X-Nomad-NextToken');
    if (response.statusCode === 200) answered.add(name);
    if (!schema) return undefined;
    const value = mediaType.endsWith('json') ? JSON.parse(text) : text;
    check(`The answer to ${name}`, schema, value);
    return value;
  }
  return { call, answered };
}

export function resolved(node: any) {
  const [, , section, name] = node.$ref?.split('/') ?? [];
  return name ? document.components[section][name] : node;
}

/** The document leaves room for later fields. Here, a field that it does not name is a mistake. */
function closed(node: any) {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map(closed);
  const copy = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, closed(value)]));
  return [node.type].flat().includes('object') ? { additionalProperties: false, ...copy } : copy;
}
