import os from 'node:os';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkHostVolumes, HostNetworks } from './offers.ts';

test('a host volume whose folder is missing is named', async () => {
  const volumes = [{ name: 'media', path: '/no/such/disk', isReadOnly: false }];
  await expect(checkHostVolumes(volumes)).rejects.toThrow('"media": /no/such/disk does not exist');
});

test('a host network is offered as soon as the host has an address in it', async () => {
  const [clock, warn, onChange] = [new FakeClock(), vi.fn(), vi.fn()];
  const wanted = [
    { name: 'local', cidr: '127.0.0.0/8' },
    { name: 'vpn', interface: 'late0' },
  ];
  const networks = new HostNetworks(wanted, clock, { warn }, onChange);
  expect(networks.found).toEqual([{ name: 'local', address: '127.0.0.1' }]);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('an address on late0')]]);
  const spy = vi.spyOn(os, 'networkInterfaces').mockReturnValue({ late0: [{ address: '100.64.0.1', family: 'IPv4' }] });
  onTestFinished(() => spy.mockRestore());
  await clock.advance(60_000);
  expect([networks.found[1], onChange.mock.calls.length]).toEqual([{ name: 'vpn', address: '100.64.0.1' }, 1]);
});
