import { expect, test } from 'vitest';
import { commandFor, type Host } from './host.ts';

// Asked of the function alone: were this to fail in a whole update, it would reboot the machine that runs the tests.
test.each([
  ['reboot', 'systemctl reboot'],
  ['systemctl', 'systemctl'],
] as const)('the %s command has a default only for the real root', (purpose, command) => {
  const under = (root: string) => ({ settings: {}, files: { root } }) as Host;
  expect(commandFor(purpose, under('/'))).toBe(command);
  expect(() => commandFor(purpose, under('/mnt'))).toThrow(`there is no default ${purpose} command`);
});
