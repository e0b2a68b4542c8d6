import { expect, test } from 'vitest';
import { formatServerAddress, parseServerAddress } from './server-address.ts';

test.each([
  ['pi-1', true, 'https://pi-1:4646'],
  [' pi-1:80\r\n', true, 'https://pi-1:80'],
  ['https://pi-1/', true, 'https://pi-1:4646'],
  ['HTTPS://pi-1:443', true, 'https://pi-1:443'],
  ['fd00::1', true, 'https://[fd00::1]:4646'],
  ['[fd00::1]:1', true, 'https://[fd00::1]:1'],
  ['127.0.0.2', false, 'http://127.0.0.2:4646'],
])('%j is understood', (text, usesTls, expected) => {
  expect(formatServerAddress(parseServerAddress(text, usesTls))).toBe(expected);
});

test.each([
  ['http://127.0.0.1', true, 'speaks only HTTPS'],
  ['http://pi-1', false, 'names no CA'],
  ['127.example.test', false, 'names no CA'],
  ['https://localhost', false, 'names no CA'],
  ['pi-1:99999', true, `"pi-1:99999" is not a server's address`],
  ['https://pi-1/ui', true, "is not a server's address"],
  ['https://me:s3cret@pi-1', true, /^What was given/],
  ['roost1..s3cret', true, /^What was given/],
])('%j is refused', (text, usesTls, message) => {
  expect(() => parseServerAddress(text, usesTls)).toThrow(message);
});
