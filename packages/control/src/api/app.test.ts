import { once } from 'node:events';
import http from 'node:http';
import { errorMediaType } from '@roost/shared/wire/common';
import { expect, test } from 'vitest';
import { maxBodyBytes, maxBodyDepth } from './body.ts';
import { routes } from './routes/table.ts';
import { systemJob, testApi } from './testing/test-api.ts';

const access = { isDev: false, isAdmin: (token: string) => token === 'secret' } as const;

test('only the status routes and signing in answer without the admin token', async () => {
  const api = await testApi({ access });
  for (const headers of [{}, { 'X-Nomad-Token': 'wrong' }] as Record<string, string>[]) {
    const open = [];
    for (const { method, path } of routes) {
      const { status, text } = await api.send(path.replace(/:\w+/, 'x'), { method, headers });
      if (status !== 403 || !text.startsWith('Permission denied')) open.push(path);
    }
    expect(open).toEqual([
      '/v1/acl/token/onetime/exchange',
      '/v1/status/leader',
      '/v1/status/peers',
      '/v1/regions',
      '/v1/agent/health',
    ]);
  }
  expect((await api.send('/v1/jobs', { headers: { 'X-Nomad-Token': 'secret' } })).status).toBe(200);
  expect((await api.send('/v1/jobs', { headers: { Authorization: 'bearer secret' } })).status).toBe(200);
});

test.each([
  [403, {}],
  [413, { 'X-Nomad-Token': 'secret' }],
])('a huge body gets %i before it is sent', async (status, headers) => {
  const api = await testApi({ access });
  const request = http.request(`${api.url}/v1/jobs`, { method: 'PUT', headers: { ...headers, 'Content-Length': 1e9 } });
  request.on('error', () => {}).flushHeaders();
  const [response] = await once(request, 'response');
  expect(response.statusCode).toBe(status);
  request.destroy();
});

test.each([
  [200, { Host: 'localhost:4646', Origin: 'http://localhost:4646' }],
  [200, { Host: '[::1]:4646' }],
  [403, { Host: 'example.test' }],
  [403, { Host: '127.0.0.1.example.test' }],
  [403, { Origin: 'http://example.test' }],
  [403, { Origin: 'http://127.0.0.1:1' }],
  [403, { Origin: 'null' }],
])('a dev server answers %i to %o', async (status, headers) => {
  const api = await testApi();
  expect((await api.send('/v1/status/leader', { headers })).status).toBe(status);
});

test.each([
  ['nothing', '', 400, 'has no "Job"'],
  ['broken JSON', '{"Job": hunter2}', 400, 'not valid JSON'],
  ['a list', '[]', 400, 'should be a JSON object'],
  ['a job that is a list', '{"Job": []}', 400, '"Job" should be an object'],
  ['a wrong type', { Job: systemJob('dns'), EnforceIndex: 'hunter2' }, 400, '"EnforceIndex" should be true or false'],
  [
    'an option that Roost lacks',
    { Job: systemJob('dns'), PreserveResources: true },
    400,
    '"PreserveResources" is not supported',
  ],
  ['binary data', Buffer.from([0x7b, 0xc3, 0x28]), 400, 'not UTF-8'],
  ['deep nesting', '['.repeat(maxBodyDepth + 1), 413, 'nested deeper'],
  ['too much', ' '.repeat(maxBodyBytes + 1), 413, 'over the limit of 8 MiB'],
])('a body with %s is refused, unquoted, and changes nothing', async (_, body, status, message) => {
  const api = await testApi();
  const response = await api.send('/v1/jobs', {
    body,
    headers: { 'Transfer-Encoding': 'chunked', Connection: 'keep-alive' },
  });
  expect(response).toMatchObject({ status, text: expect.stringContaining(message) });
  expect(response.text).not.toContain('hunter2');
  expect(api.cluster.state.index).toBe(0);
});

test.each(['utf8', 'utf16le'] as const)('a %s body with a byte order mark reads like a clean one', async (encoding) => {
  const api = await testApi();
  const Meta = { brackets: `\\"${'['.repeat(200)}` };
  const body = Buffer.from(`\uFEFF${JSON.stringify({ Job: systemJob('dns', { Meta }) })}\r\n`, encoding);
  expect((await api.send('/v1/jobs', { method: 'POST', body })).status).toBe(200);
  expect((await api.get('/v1/job/dns')).Meta).toEqual(Meta);
});

test.each([
  ['/v1/jobs?filter=x', 400, '"filter" is not supported'],
  ['/v1/jobs?region=eu', 400, '"region" should be global'],
  ['/v1/jobs?index=-1', 400, '"index" should be a whole number'],
  ['/v1/jobs?wait=5', 400, '"wait" should be a duration'],
  ['/v1/jobs?next_token=!', 400, '"next_token"'],
  ['/v1/job/c?namespace=a/b', 400, 'cannot have a slash'],
  ['/v1/job/dns', 404, 'job not found'],
  ['/v1/job/%E0%A4%A', 404, 'job not found'],
  ['/v1/job/dns/actions', 404, 'no route'],
  ['/v1/nodees', 404, 'Did you mean "/v1/nodes"?'],
  ['/v1/node/constructor', 404, 'node not found'],
  ['/v1/deployment/promote/x', 400, 'Use PUT'],
])('GET %s gets %i and says why', async (path, status, message) => {
  const api = await testApi();
  expect(await api.send(path)).toMatchObject({
    status,
    text: expect.stringContaining(message),
    headers: { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' },
  });
});

test('a client that asks gets its errors as JSON', async () => {
  const api = await testApi();
  const { body } = await api.send('/v1/job/dns', { headers: { Accept: errorMediaType } });
  expect(body).toEqual({
    Code: 'not-found',
    Message: 'job not found: the namespace "default" has no job "dns".',
    Hint: 'List them: roost job status',
    Others: [],
  });
});
