type Source = { readonly text: string };

const secondHalvesBySource = new WeakMap<Source, readonly number[]>();

/** The characters between two offsets. Takes no longer on a minified file, whose one line has all of its places. */
export function countCharacters(source: Source, start: number, end: number): number {
  const halves =
    secondHalvesBySource.get(source) ?? Array.from(source.text.matchAll(/[\uDC00-\uDFFF]/g), ({ index }) => index);
  secondHalvesBySource.set(source, halves);
  const last = Math.min(end, source.text.length);
  return Math.max(0, last - start - (countBelow(halves, last) - countBelow(halves, start)));
}

function countBelow(sorted: readonly number[], bound: number): number {
  let count = 0;
  for (let stride = 2 ** Math.ceil(Math.log2(sorted.length)); stride >= 1; stride /= 2) {
    if ((sorted[count + stride - 1] ?? Infinity) < bound) count += stride;
  }
  return count;
}
