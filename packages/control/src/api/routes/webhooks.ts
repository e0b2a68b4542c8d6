import { alertKinds, type WireWebhook, webhookFormats } from '@roost/shared/wire/webhook';
import * as v from 'valibot';
import { deliver } from '../../events/deliver.ts';
import { destinationOf, putWebhook, requireWebhook, type WebhookRecord } from '../../events/webhooks.ts';
import { remove } from '../../state/changes.ts';
import { readList } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';

export const webhookRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/webhooks', access: 'operator', summary: 'List webhooks', handle: list },
  { method: 'PUT', path: '/v1/webhook/:id', access: 'operator', summary: 'Store a webhook', handle: put },
  { method: 'PUT', path: '/v1/webhook/:id/test', access: 'operator', summary: 'Send a trial message', handle: tryOut },
  { method: 'DELETE', path: '/v1/webhook/:id', access: 'operator', summary: 'Delete a webhook', handle: drop },
];

const requestSchema = v.object({
  URL: v.string(),
  Format: v.optional(v.picklist(webhookFormats)),
  Events: v.optional(v.array(v.picklist(alertKinds))),
  Token: v.optional(v.string()),
});

function list(call: Call): Promise<Reply> {
  return readList<WebhookRecord>(call, {
    topics: [topics.all('webhooks')],
    order: { keyOf: ({ name }) => name },
    select: ({ state }) => [...state.table('webhooks').values()],
    show: (_, { name, host, format, kinds }): WireWebhook => ({
      Name: name,
      Host: host,
      Format: format,
      Events: kinds,
    }),
  });
}

async function put({ cluster, keyring, request, id }: Call): Promise<Reply> {
  const body = await readBody(request, requestSchema);
  await cluster.execute((transaction) => putWebhook(transaction, keyring, id, body));
  return json({});
}

async function tryOut({ cluster, keyring, request, id }: Call): Promise<Reply> {
  const webhook = await cluster.read(({ state }) => requireWebhook(state, id));
  const news = { kind: 'test', message: `This is a trial of the webhook "${id}".` };
  await deliver(destinationOf(webhook, keyring), [news], request.signal);
  return json({});
}

async function drop({ cluster, id }: Call): Promise<Reply> {
  await cluster.execute((transaction) =>
    transaction.apply([remove('webhooks', requireWebhook(transaction.state, id).name)]),
  );
  return json({});
}
