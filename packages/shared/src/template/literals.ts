const escapes: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\\': '\\',
  '"': '"',
  "'": "'",
};

/** Reads a Go string or character literal, with its quotes. Absent if an escape is not Go's. */
export function unquote(literal: string): string | undefined {
  const body = literal.slice(1, -1);
  if (literal.startsWith('`')) return body.replaceAll('\r', '');
  let isValid = true;
  const pattern = /((?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+)|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8})|\\(.?)/gs;
  const text = body.replace(pattern, (_, bytes?: string, point?: string, letter?: string) => {
    if (bytes) return Buffer.from(bytes.split('\\').slice(1).map(byteOf)).toString();
    const code = Number.parseInt(point?.slice(1) ?? '', 16);
    const character = code <= 0x10ffff ? String.fromCodePoint(code) : escapes[letter ?? ''];
    isValid &&= character !== undefined;
    return character ?? '';
  });
  return isValid ? text : undefined;
}

function byteOf(digits: string): number {
  return digits.startsWith('x') ? Number.parseInt(digits.slice(1), 16) : Number.parseInt(digits, 8);
}

/** Writes a Go string literal. */
export function quote(text: string, mark = '"'): string {
  const body = text.replace(/["'\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    if (`"'`.includes(character) && character !== mark) return character;
    const letter = Object.keys(escapes).find((key) => escapes[key] === character);
    if (letter) return `\\${letter}`;
    const code = character.codePointAt(0) ?? 0;
    const [prefix, width] = code < 0x80 ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
    return `\\${prefix}${code.toString(16).padStart(width, '0')}`;
  });
  return mark + body + mark;
}

/** Reads a Go number literal: a bigint for a whole one, a number for a float. */
export function parseNumber(literal: string): bigint | number | undefined {
  const digits = literal.replace(/^[+-]/, '').replaceAll('_', '');
  if (digits.length > 400) return undefined;
  const isNegative = literal.startsWith('-');
  if (/^(?:0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i.test(digits)) {
    const size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
    const value = isNegative ? -size : size;
    return BigInt.asIntN(64, value) === value ? value : undefined;
  }
  const value = /^(?=.*[.e])[\d.]+(?:e[+-]?\d+)?$/i.test(digits) ? Number(digits) : Number.NaN;
  if (!Number.isFinite(value)) return undefined;
  return isNegative ? -value : value;
}
