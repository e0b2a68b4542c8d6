/**
 * The first line that a page shows and the output lacks. The lines must come in order, and a page may leave some out.
 * Ids, times and the width of columns may differ, and "…" stands for any text.
 */
export function firstMissing(shown: string[], output: string): string | undefined {
  const lines = output.split('\n').map(steady);
  let next = 0;
  for (const line of shown.filter((each) => !/^\s*…?$/.test(each))) {
    const parts = steady(line).split('…');
    const pattern = new RegExp(`^${parts.map((part) => part.replace(/[^\w ]/g, '\\$&')).join('.*')}$`);
    next = lines.findIndex((each, at) => at >= next && pattern.test(each)) + 1;
    if (next === 0) return line;
  }
  return undefined;
}

function steady(line: string) {
  return line
    .replace(/\b[0-9a-f]{8,}\b/g, 'ID')
    .replace(/\b(\d+(\.\d+)?(ms|s|m|h))+\b/g, 'TIME')
    .replace(/\s+/g, ' ')
    .trim();
}
