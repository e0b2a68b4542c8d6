import { type Notice, RoostError } from '@roost/shared/errors';
import { endOfSecretName, hideCredentials, isSecretFlag, isSecretName } from './secrets.ts';

export const redacted = '<redacted>';

/** Hiding a shorter one would blot out ordinary words and numbers, and give it away. */
export const minSensitiveLength = 4;
/** Each is looked for in every text of its job. */
export const maxSensitiveValues = 256;

/** The parameters of an artifact's source that Roost reads. Any other may be a signature or a key. */
const plainParameter = /^(checksum|archive|filename|ref|depth)$/;
/** What a job is known by stays, even when a password is the same word. */
const naming = /^(ID|Name|Namespace|ParentID|Type|Driver|Label|PortLabel|image)$/;

/**
 * One text of a job in Nomad's shape, as plans, histories and read-only tokens get it. `field` is its key, followed by
 * any keys inside that, as in `Env[DB_PASSWORD]`. `before` is the item before it in a list.
 */
export function hideInJob(field: string, text: string, sensitive: readonly string[], before = ''): string {
  const [, key = '', inner = ''] = /^([^[]*)(.*)$/s.exec(field) ?? [];
  const isSecret =
    key === 'Header' ||
    key === 'GetterHeaders' ||
    (key === 'GetterOptions' && !plainParameter.test(inner.slice(1, -1))) ||
    isSecretName(inner) ||
    isSecretFlag(before);
  if (isSecret) return redacted;
  let shown = naming.test(field) ? text : hideValues(text, sensitive, () => redacted);
  if (key === 'EmbeddedTmpl' || key === 'Body') shown = shown.split('\n').map(withoutSetting).join('\n');
  if (key === 'GetterSource') {
    shown = shown.replace(/(?<=[?&])([^?&=]*)=[^&]+/g, (whole, name: string) =>
      plainParameter.test(name) ? whole : `${name}=${redacted}`,
    );
  }
  return hideCredentials(shown, () => redacted);
}

/** Reads a file with no error or notice that quotes one of the values that `sensitive` has found by then. */
export function quotingNone<Result extends { readonly notices: readonly Notice[] }>(
  sensitive: () => readonly string[],
  read: () => Result,
  { quotesNoLine = false } = {},
): Result {
  const clean = (notice: Notice): Notice => hideInNotice(notice, sensitive(), quotesNoLine);
  try {
    const result = read();
    return { ...result, notices: result.notices.map(clean) };
  } catch (error) {
    if (!(error instanceof RoostError) || (sensitive().length === 0 && !quotesNoLine)) throw error;
    const { message, ...details } = clean(error);
    throw new RoostError(error.code, message, { ...details, others: error.others.map(clean) });
  }
}

function hideInNotice({ message, place, hint }: Notice, sensitive: readonly string[], quotesNoLine: boolean): Notice {
  // A message cuts a long value short.
  const starts = sensitive.flatMap((value) => [value, JSON.stringify(value).slice(1, -1), value.slice(0, 24)]);
  const hide = (text: string): string =>
    hideValues(text, starts, () => redacted).replace(/(?<=<redacted>)[^"\s]*(?=…)/g, '');
  const line = quotesNoLine ? undefined : place?.sourceLine;
  const sourceLine = line && hideValues(line, sensitive, (value) => '*'.repeat(value.length));
  return {
    message: hide(message),
    ...(place && { place: { ...place, sourceLine } }),
    ...(hint && { hint: hide(hint) }),
  };
}

/** The longest first, since one may be part of another. */
function hideValues(text: string, values: readonly string[], mask: (value: string) => string): string {
  return values
    .filter((value) => value.length >= minSensitiveLength)
    .flatMap((value) => [value, Buffer.from(value).toString('base64')])
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, mask), text);
}

/** A line of a config file, such as `password: x`. A template's action is no secret itself. */
function withoutSetting(line: string): string {
  const start = endOfSecretName(line, /(?<![\w.-])([\w.-]+)["']?[ \t]*[:=][ \t]*(?![\s"']*(?:\{\{|$))/g);
  return start === undefined ? line : line.slice(0, start) + redacted;
}
