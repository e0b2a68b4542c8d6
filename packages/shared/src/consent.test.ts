import { expect, test } from 'vitest';
import { consentsNeededBy, isGranted } from './consent.ts';

const volume = (options, name = 'local') => ({
  mounts: [{ type: 'volume', source: 'v', target: '/v', driver: { name, options } }],
});

test.each([
  [
    {
      capAdd: ['CAP_CHOWN', 'net_raw'],
      runtime: 'nvidia',
      securityOptions: ['no-new-privileges:true'],
      ipcMode: 'private',
    },
    [],
  ],
  [{ capAdd: ['NET_ADMIN', 'cap_net_admin', 'ALL'], runtime: 'runsc' }, ['cap:net_admin', 'cap:all', 'runtime:runsc']],
  [{ devices: [{ hostPath: '/dev/dri' }] }, ['devices']],
  [{ pidMode: 'host' }, ['privileged']],
  [{ ipcMode: 'container:db' }, ['privileged']],
  [{ securityOptions: ['apparmor=unconfined'] }, ['privileged']],
  [volume({ type: 'nfs', o: 'addr=nas', device: ':/media' }), []],
  [volume({ type: 'cifs', o: 'username=a', device: '//nas/media' }), []],
  [volume({ type: 'nfs', o: 'ro,bind', device: '/etc' }), ['host_paths']],
  [volume({ type: 'ext4', device: '/dev/sda1' }, ''), ['host_paths']],
  [volume({ mountpoint: '/srv' }, 'local-persist'), ['host_paths']],
])('%j needs %j', (config, consents) => {
  expect(consentsNeededBy({ driver: 'docker', image: 'app', ...config })).toEqual(consents);
});

test.each([
  ['cap:sys_admin', ['cap:net_admin', 'host_paths'], false],
  ['cap:sys_admin', ['cap:all'], true],
  ['runtime:runsc', ['cap:all'], false],
  ['runtime:runsc', ['privileged'], true],
  ['devices', ['host_paths'], true],
  ['raw_exec', ['privileged'], false],
])('%s under %j: %s', (needed, granted, wanted) => {
  expect(isGranted(needed, granted)).toBe(wanted);
});
