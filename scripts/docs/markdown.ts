export const generatedNote = '<!-- Made from the code by `npm run docs`. Do not edit. -->';

/** Not padded, so that one longer cell changes one line. */
export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

export function code(text: string): string {
  return `\`${text}\``;
}

/** Keeps plain text, such as a flag's help, from being read as markup. */
export function plain(text: string): string {
  return text.replace(/[\\*<[`$]|\b_|_\b/g, '\\$&').replace(/\s*\n\s*/g, ' ');
}

export function page(blocks: readonly (string | false | undefined)[]): string {
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
