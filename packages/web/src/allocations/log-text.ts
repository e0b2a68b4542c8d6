/** Drops what a terminal would obey, such as colours and titles, and shows any other control character as a sign. */
export function printable(text: string): string {
  return text
    .replace(escapes, '')
    .replace(/\r+\n?/g, '\n')
    .replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, signFor);
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
const escapes = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\))/g;

/** Unicode has a picture for each of the first 32, from U+2400 on. */
function signFor(character: string): string {
  const code = character.charCodeAt(0);
  return code < 32 ? String.fromCharCode(0x2400 + code) : '\ufffd';
}

/** The end of a text, from the start of a line if one is near. */
export function tailOf(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const tail = text.slice(-maxLength);
  return tail.slice(tail.slice(0, maxLength / 10).indexOf('\n') + 1);
}
