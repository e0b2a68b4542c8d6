import { createContext, Script } from 'node:vm';
import fc from 'fast-check';
import { expect } from 'vitest';

const awkward = [
  ...['__proto__', 'constructor', 'toString', '\0', '\r', '\t', '\uFEFF', '\uD800', '😀', 'é', '\u2028', '\\'],
  ...['-1', '0', '1e999', '99999999999999999999', '"', "'", '\n', ' ', ...'{}[](),:=$#.'],
];

/** A sample with a few spans cut, repeated, or replaced by words of its language. */
export function mutated(samples: fc.Arbitrary<string>, words: readonly string[]) {
  const edit = fc.tuple(fc.nat(), fc.nat(12), fc.nat(4), fc.constantFrom(...words, ...awkward));
  return fc.tuple(samples, fc.array(fc.noBias(edit), { maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((text, [where, length, kind, word]) => {
      const at = where % (text.length + 1);
      const [before, rest] = [text.slice(0, at), text.slice(at)];
      if (kind === 0) return before + rest.slice(length);
      if (kind === 1) return before + rest.slice(0, length).repeat(length ** 2) + rest;
      if (kind === 2) return before + word + rest;
      // Swapping a whole word or value mostly keeps the syntax sound, and so reaches further in.
      return before + rest.replace(kind === 3 ? /\b[\w./-]+/ : /(?<=[:=] ).+/, () => word);
    }, sample),
  );
}

/** `check` throws for an input that is handled wrongly. A hang and a changed prototype fail too. */
export function fuzz(inputs: fc.Arbitrary<string>, check: (input: string) => void) {
  const builtIn = () => [Object, Array, String, Function].flatMap(({ prototype }) => Reflect.ownKeys(prototype));
  const before = builtIn();
  // Only a script's timeout can stop a loop that never yields.
  const [script, context] = [new Script('check(input)'), createContext({ check })];
  const run = (input: string) => void script.runInContext(Object.assign(context, { input }), { timeout: 60_000 });
  fc.assert(fc.property(inputs, run), {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 300),
    includeErrorInReport: true,
  });
  expect(builtIn()).toEqual(before);
}
