/** Two indented columns, of which the second wraps. */
export function columns(rows: readonly (readonly [string, string])[], leastWidth = 0): string[] {
  const width = Math.max(leastWidth, ...rows.map(([name]) => name.length));
  return rows.flatMap(([name, text]) =>
    paragraph(text, width + 4).map((line, at) => `  ${(at === 0 ? name : '').padEnd(width)}  ${line}`),
  );
}

const widestLine = 110;
const narrowestText = 30;

/** Wraps text to the terminal, less an indent. */
export function paragraph(text: string, indent = 0): string[] {
  const room = Math.max(narrowestText, Math.min(process.stdout.columns || widestLine, widestLine) - indent);
  const pattern = new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S+`, 'g');
  return text.split('\n').flatMap((line) => line.match(pattern) ?? ['']);
}
