import { expect, test } from 'vitest';
import { changeCauseOf } from './flags.ts';

test.each([[['-token', 'secret']], [['--token=secret']]])('a recorded command line leaves out %s', (token) => {
  expect(changeCauseOf({ record: true }, ['set', 'image', ...token, 'web', '*=a:2'])).toBe(
    "roost set image web '*=a:2'",
  );
});
