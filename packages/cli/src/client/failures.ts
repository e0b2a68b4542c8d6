import { messageOf, type Notice, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { WireError, WireNotice } from '@roost/shared/wire/error';
import type { Target } from './target.ts';

export const caCertHint = "Point -ca-cert or ROOST_CACERT at a copy of ca.pem, from the server's data directory.";
const addressHint = 'Give its address with -address or ROOST_ADDR.';

/** Explains a call that got no answer. Only what may pass by itself is `unavailable`. */
export function unreachable({ url }: Target, cause: unknown): RoostError {
  const code = systemCodeOf(cause) ?? '';
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return new RoostError('invalid', `The certificate of ${url.origin} is not for the name ${url.hostname}.`, {
      hint: 'Use the address that the server prints, or start the server with --advertise and this name.',
      cause,
    });
  }
  if (/CERT|SIGNATURE/.test(code)) {
    return new RoostError('invalid', `Cannot trust the server at ${url.origin}: ${messageOf(cause)}.`, {
      hint: caCertHint,
      cause,
    });
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL')) {
    return new RoostError('invalid', `The server at ${url.origin} does not speak HTTPS.`, {
      hint: `"roost dev" speaks plain HTTP: use http://${url.host}.`,
      cause,
    });
  }
  const mayNeedTls = code === 'ECONNRESET' && url.protocol === 'http:';
  return new RoostError('unavailable', `Cannot reach the server at ${url.origin}: ${messageOf(cause) || code}.`, {
    hint: mayNeedTls
      ? `"roost server" speaks HTTPS: try https://${url.host}.`
      : `Is it running? ${addressHint} To try Roost on this host: roost dev`,
    cause,
  });
}

/** For a change that was sent. */
export function unanswered({ url }: Target, cause: unknown): RoostError {
  const message = `The server at ${url.origin} did not answer (${messageOf(cause)}), so the outcome of this change is unknown.`;
  return new RoostError('unavailable', message, {
    hint: 'See whether it took effect, and send it again if not.',
    cause,
  });
}

/** Whether a change that failed as `unavailable` is known not to have been made. */
export function changedNothing({ message }: RoostError): boolean {
  return /^(Cannot reach the server|No cluster leader)/.test(message);
}

export function notRoost({ url }: Target): RoostError {
  return new RoostError('invalid', `What answers at ${url.origin} is not a Roost server.`, { hint: addressHint });
}

/** Turns an answer other than 200 back into the error that the server threw. */
export function refusal(target: Target, status: number, body: string): RoostError {
  const error = parseWireError(body);
  if (!error) {
    const message = `${target.url.origin} answered with status ${status}: ${body.trim().slice(0, 200)}`;
    return new RoostError(status >= 502 ? 'unavailable' : 'invalid', message);
  }
  const hint =
    error.Code === 'unauthenticated'
      ? "Set -token or ROOST_TOKEN to the content of admin.token, from the server's data directory."
      : noticeOf(error).hint;
  const code = error.Code === 'internal' ? 'invalid' : error.Code;
  return new RoostError(code, error.Message, { hint, others: error.Others.map(noticeOf) });
}

function parseWireError(body: string): WireError | undefined {
  try {
    const parsed = JSON.parse(body);
    return typeof parsed.Message === 'string' && Array.isArray(parsed.Others) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

function noticeOf(notice: WireNotice): Notice {
  return { message: notice.Message, hint: notice.Hint || undefined };
}
