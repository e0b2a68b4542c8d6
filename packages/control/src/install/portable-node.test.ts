import { expect, test } from 'vitest';
import { filesToCopy } from './portable-node.ts';

const base = ['linux-vdso.so.1', '/lib/libc.so.6', '/lib/libstdc++.so.6', '/lib/ld-linux-aarch64.so.1'];

test.each([
  { kind: 'an official build', libraries: [], names: ['bin/node'] },
  { kind: 'one with its own lib', libraries: ['/usr/bin/../lib/./libuv.so.1'], names: ['bin/node', 'lib/libuv.so.1'] },
  { kind: "a distribution's", libraries: ['/usr/lib/libnode.so.115'], names: undefined },
  { kind: "one that needs the host's OpenSSL", libraries: ['/lib/libcrypto.so.3'], names: undefined },
])('a copy of $kind has $names', ({ libraries, names }) => {
  const files = filesToCopy('/usr/bin/node', [...base, ...libraries]);
  expect(files && [...files.keys()]).toEqual(names);
});
