/**
 * Filters keystrokes as ssh does. At the start of a line, the escape key and "." disconnect, and the key typed twice
 * sends it once. The filter gives what to pass on, or nothing to disconnect.
 */
export function escapeFilter(key: string): (typed: Buffer) => Buffer | undefined {
  let state: 'line-start' | 'escaped' | 'inside' = 'line-start';
  return (typed) => {
    let passed = '';
    for (const character of typed.toString('latin1')) {
      if (state === 'line-start' && character === key) {
        state = 'escaped';
        continue;
      }
      if (state === 'escaped' && character === '.') return undefined;
      passed += state === 'escaped' && character !== key ? key + character : character;
      state = character === '\r' || character === '\n' ? 'line-start' : 'inside';
    }
    return Buffer.from(passed, 'latin1');
  };
}
