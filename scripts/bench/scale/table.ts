/** Rows of Markdown, printed as they come, since a run takes minutes. */
export function startTable(...heads: string[]): void {
  console.log('');
  printRow(...heads);
  printRow(...heads.map(() => '---'));
}

export function printRow(...cells: (string | number)[]): void {
  console.log(`| ${cells.map((cell) => (typeof cell === 'number' ? whole(cell) : cell)).join(' | ')} |`);
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}
