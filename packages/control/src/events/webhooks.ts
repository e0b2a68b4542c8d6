import { RoostError } from '@roost/shared/errors';
import { type AlertKind, alertKinds, type WebhookFormat, type WireWebhookRequest } from '@roost/shared/wire/webhook';
import type { Sealed } from '../state/resource-records.ts';
import type { Stamped } from '../state/stamped.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring, VariableName } from '../variables/keyring.ts';

export interface WebhookRecord extends Stamped {
  readonly name: string;
  readonly host: string;
  readonly format: WebhookFormat;
  readonly kinds: readonly AlertKind[];
  /** Its URL and token. Whoever knows a Slack or Discord URL can post there. */
  readonly sealed: Sealed;
}

export interface Destination {
  readonly url: URL;
  readonly token: string | undefined;
  readonly format: WebhookFormat;
}

const maxWebhooks = 32;
const formatsByHost: ReadonlyMap<string, WebhookFormat> = new Map([
  ['ntfy.sh', 'ntfy'],
  ['hooks.slack.com', 'slack'],
  ['discord.com', 'discord'],
  ['discordapp.com', 'discord'],
]);

export function putWebhook(
  transaction: Transaction,
  keyring: Keyring,
  name: string,
  request: WireWebhookRequest,
): void {
  if (!/^[\w.-]{1,64}$/.test(name))
    throw invalid("A webhook's name is 1 to 64 letters, digits and -_.", 'Use one such as "phone".');
  const webhooks = transaction.state.table('webhooks');
  if (webhooks.size >= maxWebhooks && !webhooks.has(name)) {
    throw invalid(`There are ${maxWebhooks} webhooks, which is the limit.`, 'Delete one: roost webhook delete NAME');
  }
  const url = request.URL.length <= 2048 && URL.canParse(request.URL) ? new URL(request.URL) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw invalid(
      "A webhook's URL starts with https:// or http://, and has at most 2,048 characters.",
      'Copy the whole URL.',
    );
  }
  if (!/^[!-~]{0,2048}$/.test(request.Token ?? ''))
    throw invalid("A webhook's token is one word of ASCII.", 'Copy it again.');
  const format = request.Format ?? formatsByHost.get(url.hostname);
  if (!format) throw invalid(`Cannot tell what ${url.host} expects.`, 'Add -format ntfy, slack, discord or json.');
  const sealed = keyring.seal(sealNameOf(name), { url: url.href, token: request.Token ?? '' });
  const kinds = request.Events?.length ? [...new Set(request.Events)] : alertKinds;
  transaction.apply([{ table: 'webhooks', key: name, value: { name, host: url.host, format, kinds, sealed } }]);
}

export function requireWebhook(state: State, name: string): WebhookRecord {
  const webhook = state.table('webhooks').get(name);
  if (webhook) return webhook;
  throw new RoostError('not-found', `Webhook ${JSON.stringify(name)} not found.`, {
    hint: 'List them: roost webhook list',
  });
}

export function destinationOf({ name, sealed, format }: WebhookRecord, keyring: Keyring): Destination {
  const items = keyring.open({ ...sealNameOf(name), sealed });
  if (items?.url) return { url: new URL(items.url), token: items.token || undefined, format };
  throw new RoostError('unavailable', `The server's key cannot decrypt the URL of the webhook "${name}".`, {
    hint: `Store it again: roost webhook add ${name} URL`,
  });
}

/** No namespace is empty, so this is never the name of a variable. */
export function sealNameOf(name: string): VariableName {
  return { namespace: '', path: `webhooks/${name}` };
}

function invalid(message: string, hint: string): RoostError {
  return new RoostError('invalid', message, { hint });
}
