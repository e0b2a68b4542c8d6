import os from 'node:os';
import { expect, test } from 'vitest';
import { addressesOf, urlOf } from './addresses.ts';

test('a server on one address is reached there, from this host too', () => {
  const addresses = addressesOf('192.0.2.7', [], false);
  expect(addresses).toMatchObject({ local: '192.0.2.7', public: '192.0.2.7' });
  expect(addresses.certified).toEqual(
    expect.arrayContaining(['192.0.2.7', '127.0.0.1', 'localhost', 'server.global.nomad']),
  );
});

test("a server on 0.0.0.0 is certified for every interface's address", () => {
  const own = Object.values(os.networkInterfaces()).flatMap((all = []) =>
    all.filter(({ family }) => family === 'IPv4'),
  );
  const addresses = addressesOf('0.0.0.0', [], false);
  expect(addresses.local).toBe('127.0.0.1');
  expect(addresses.certified).toEqual(expect.arrayContaining(own.map(({ address }) => address)));
  expect(addresses.certified).not.toContain('0.0.0.0');
  expect(addresses.public === '127.0.0.1').toBe(own.every(({ internal }) => internal));
});

test('advertised names are put in the form that a certificate needs, and the first is the public one', () => {
  const addresses = addressesOf('0.0.0.0', ['Bücher.Example.', '2001:DB8:0::7'], false);
  expect(addresses.public).toBe('xn--bcher-kva.example');
  expect(addresses.certified).toContain('2001:db8::7');
  expect(urlOf('https', '2001:db8::7', 4646)).toBe('https://[2001:db8::7]:4646');
});

test.each(['https://a.example', 'a.example:4646', 'a.example/path', 'a b', '*.example', '0.0.0.0', ''])(
  'advertising "%s" is refused',
  (name) => expect(() => addressesOf('127.0.0.1', [name], false)).toThrow(/Cannot advertise/),
);
