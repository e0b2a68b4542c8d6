import { messageOf, RoostError } from '@roost/shared/errors';
import { readSmallText } from '@roost/shared/small-file';
import { aliased, type FlagValues, text, toggle } from '../flags.ts';
import { caCertHint } from './failures.ts';
import { type Environment, findLocalServers } from './local-server.ts';

/** The flags of every command that talks to a server. */
export const serverFlags = {
  address: text('url', 'the server, or several with commas between (ROOST_ADDR)'),
  token: text('token', 'the token that authorises the call (ROOST_TOKEN)'),
  caCert: text('file', "the server's ca.pem (ROOST_CACERT)"),
  namespace: aliased('n', text('name', 'the namespace, or * for all (ROOST_NAMESPACE)')),
  noColor: toggle('print no colours'),
};

/** The flags of every command that only reads. */
export const readFlags = {
  json: toggle("print the API's answer as JSON"),
  verbose: toggle('show whole ids and every detail'),
  ...serverFlags,
};

export type ServerFlags = FlagValues<typeof serverFlags>;

/** Whom to call, and as whom. */
export interface Target {
  readonly url: URL;
  readonly token: string | undefined;
  readonly caCert: string | undefined;
  readonly namespace: string | undefined;
  /** Further servers of the same cluster, for when this one does not answer. */
  readonly others?: readonly URL[];
}

/** Takes each setting from its flag, else from ROOST_*, else from NOMAD_*, else from a server on this host. */
export async function findTarget(flags: ServerFlags, env: Environment): Promise<Target> {
  const address = flags.address || variable(env, 'ADDR');
  const token = (flags.token || variable(env, 'TOKEN'))?.trim();
  const caFile = flags.caCert || variable(env, 'CACERT');
  if (token && /[^\x21-\x7e]/.test(token)) {
    throw new RoostError('invalid', 'The token has characters that no token has.', {
      hint: "Give the content of admin.token, from the server's data directory.",
    });
  }
  const locals = address && token && caFile ? [] : await findLocalServers(env);
  const [first = '', ...rest] = (address ?? locals[0]?.address ?? 'https://127.0.0.1:4646').match(/[^\s,]+/g) ?? [];
  const [url, others] = [parseAddress(first), rest.map(parseAddress)];
  // What was found in a data directory goes only to that server, and to others that its own CA vouches for.
  const local = locals.find((each) => [url, ...others].some(({ origin }) => new URL(each.address).origin === origin));
  const caCert = caFile ? await readCaCert(caFile) : local?.caCert;
  const isVouchedFor =
    caCert?.trim() === local?.caCert && [url, ...others].every(({ protocol }) => protocol === 'https:');
  const localToken = others.length === 0 || isVouchedFor ? local?.token : undefined;
  const target = { url, token: token || localToken, caCert, namespace: namespaceOf(flags, env) };
  return others.length > 0 ? { ...target, others } : target;
}

export function namespaceOf(flags: ServerFlags, env: Environment): string | undefined {
  return flags.namespace || variable(env, 'NAMESPACE');
}

/** Reads a server's URL. A bare host means HTTPS on port 4646. */
function parseAddress(address: string): URL {
  const hasPort = /:\d+\/?$/.test(address);
  const full = address.includes('://') ? address : `https://${address}${hasPort ? '' : ':4646'}`;
  if (URL.canParse(full) && /^https?:\/\//i.test(full)) return new URL(full);
  throw new RoostError('invalid', `${JSON.stringify(address)} is not the address of a server.`, {
    hint: 'Write it like https://192.168.1.10:4646.',
  });
}

function variable(env: Environment, name: string): string | undefined {
  return env[`ROOST_${name}`] || env[`NOMAD_${name}`] || undefined;
}

async function readCaCert(file: string): Promise<string> {
  let content: string;
  try {
    content = readSmallText(file);
  } catch (cause) {
    throw new RoostError('invalid', `Cannot read the CA certificate ${file}: ${messageOf(cause)}.`, {
      hint: caCertHint,
      cause,
    });
  }
  if (content.includes('-----BEGIN CERTIFICATE-----')) return content;
  throw new RoostError('invalid', `${file} holds no PEM certificate.`, { hint: caCertHint });
}
