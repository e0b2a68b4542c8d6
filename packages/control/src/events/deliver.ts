import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { WebhookFormat } from '@roost/shared/wire/webhook';
import type { Destination } from './webhooks.ts';

interface News {
  readonly kind: string;
  readonly message: string;
}

const deadlineMs = 10_000;
/** Discord takes 2,000 characters, and escaping may double them. */
const maxTextLength = 900;

/** Posts once. Throws 'unavailable' when another try may help. No error has more of the URL than its host. */
export async function deliver(
  { url, token, format }: Destination,
  news: readonly News[],
  stop: AbortSignal,
): Promise<void> {
  const { type, body } = shapes[format](news);
  const headers = {
    'Content-Type': type,
    ...(format === 'ntfy' && { Title: 'Roost' }),
    ...(token && { Authorization: `Bearer ${token}` }),
  };
  const request = (url.protocol === 'https:' ? https : http).request(url, {
    method: 'POST',
    headers,
    agent: false,
    signal: stop,
  });
  const timer = setTimeout(() => request.destroy(new Error(`no answer for ${deadlineMs / 1000}s`)), deadlineMs);
  request.on('error', () => {}).end(body);
  try {
    const [response]: IncomingMessage[] = await once(request, 'response').catch((cause) => {
      const message = `Cannot reach ${url.host}: ${systemCodeOf(cause) ?? messageOf(cause)}.`;
      throw new RoostError('unavailable', message, { hint: 'Check that the server can reach it.' });
    });
    const status = response?.statusCode ?? 0;
    if (status < 300) return;
    const code = status >= 500 || status === 429 ? 'unavailable' : 'invalid';
    throw new RoostError(code, `${url.host} answered ${status}.`, {
      hint: "Check the webhook's URL, token and format.",
    });
  } finally {
    clearTimeout(timer);
    request.destroy();
  }
}

/** Names come from users, and must not turn into mentions, links or markup. */
const shapes: Readonly<Record<WebhookFormat, (news: readonly News[]) => { type: string; body: string }>> = {
  ntfy: (news) => ({ type: 'text/plain; charset=utf-8', body: textOf(news) }),
  slack: (news) => {
    const text = textOf(news).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    return asJson({ text, mrkdwn: false });
  },
  discord: (news) =>
    asJson({ content: textOf(news).replace(/[\\*_~`|<>[\]#]/g, '\\$&'), allowed_mentions: { parse: [] } }),
  json: (news) => asJson({ Alerts: news.map(({ kind, message }) => ({ Event: kind, Message: message })) }),
};

function textOf(news: readonly News[]): string {
  const lines: string[] = [];
  let length = 0;
  for (const { message } of news) {
    length += message.length + 1;
    if (length > maxTextLength && lines.length > 0)
      return `${lines.join('\n')}\n…and ${news.length - lines.length} more.`;
    lines.push(message.slice(0, maxTextLength));
  }
  return lines.join('\n');
}

function asJson(body: object): { type: string; body: string } {
  return { type: 'application/json', body: JSON.stringify(body) };
}
