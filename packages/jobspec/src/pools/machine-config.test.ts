import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { defaultPool, roleLabel } from '@roost/shared/pool';
import { expect, test } from 'vitest';
import { problemsOf, read } from '../kubernetes/testing/reading.ts';

const head = (kind: string, metadata: string) =>
  `apiVersion: machineconfiguration.openshift.io/v1\nkind: ${kind}\nmetadata: {${metadata}}\nspec:\n`;
const machineConfig = (spec: string, annotations = '', name = '50-time') =>
  `${head('MachineConfig', `name: ${name}, labels: {${roleLabel}: worker}, annotations: {${annotations}}`)}  ${spec}\n`;
const ignition = (rest: string, version = '3.2.0') => `config: {ignition: {version: ${version}}, ${rest}}`;
const files = (file: string) => ignition(`storage: {files: [{path: /etc/a, ${file}}]}`);
const withFile = (file: string) => machineConfig(files(file));
const packed = (bytes: Buffer | string) =>
  `compression: gzip, source: "data:;base64,${gzipSync(bytes).toString('base64')}"`;

test('a canary pool keeps its selectors, and takes our settings', () => {
  const text = `${head('MachineConfigPool', 'name: edge')}
  machineConfigSelector:
    matchExpressions: 
      - {
         key: ${roleLabel},
         operator: In,
         values: [worker,edge]
        }
  nodeSelector:
    matchLabels:
      node-role.kubernetes.io/edge: "" 
  maxUnavailable: 10%
  paused: true
  after: [worker]
  soak: 1h
  windows:
    - {days: Sat, start: 22:00, duration: 4h, timeZone: Asia/Tokyo}
`;
  expect(read(text).resources[0].pool).toEqual({
    ...defaultPool('edge'),
    configSelector: { labels: {}, expressions: [{ key: roleLabel, operator: 'In', values: ['worker', 'edge'] }] },
    nodeSelector: { labels: { 'node-role.kubernetes.io/edge': '' }, expressions: [] },
    maxUnavailable: { amount: 10, unit: 'percent' },
    isPaused: true,
    after: ['default'],
    soakMs: 3_600_000,
    windows: [{ cron: '0 22 * * Sat', durationMs: 14_400_000, timeZone: 'Asia/Tokyo' }],
  });
});

test('an exported worker pool is the default pool, and an empty selector takes no node', () => {
  const { resources, notices } = read(`${head('MachineConfigPool', 'name: worker, uid: a1, generation: 4')}
  configuration: {name: rendered-worker-1, source: [{kind: MachineConfig, name: 00-worker}]}
  nodeSelector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
status: {machineCount: 3}
---
${head('MachineConfigPool', 'name: idle')}  nodeSelector: {}`);
  expect(resources.map(({ pool }) => pool)).toEqual([defaultPool('default'), defaultPool('idle')]);
  expect(notices).toMatchObject([{ message: expect.stringContaining('nodeSelector has no effect') }]);
});

test.each([
  ['source: "data:,a+b%20%C3%A9%0A"', 'a+b é\n'],
  ['source: "data:text/plain;charset=utf-8;base64,aGk%3D", compression: ""', 'hi'],
  [`${packed('hi')}, verification: {hash: sha512-${createHash('sha512').update('hi').digest('hex')}}`, 'hi'],
  ['', ''],
])('contents %# are decoded', (contents, expected) => {
  const [file] = read(withFile(`contents: {${contents}}`)).resources[0].config.files;
  expect(Buffer.from(file.contentBase64, 'base64').toString()).toBe(expected);
});

test.each([
  ['420', 0o644],
  ['0755', 0o755],
  ['"0600"', 0o600],
  ['511', 0o777],
])('the mode %s is read', (mode, expected) => {
  expect(read(withFile(`mode: ${mode}`)).resources[0].config.files[0].mode).toBe(expected);
});

test('an exported Ignition 2.2 config gives files and units, and reboots', () => {
  const { resources, notices } = read(
    machineConfig(`config:
    ignition: {config: {}, security: {tls: {}}, timeouts: {}, version: 2.2.0}
    networkd: {}
    passwd: {}
    storage:
      files:
        - {filesystem: root, path: /a, user: {name: ntp}, group: {id: 0}, contents: {source: "data:,%FF", verification: {}}}
    systemd:
      units:
        - {name: a.service, enable: true, contents: "[Unit]", dropins: [{name: b.conf, contents: c}]}
        - {name: d@.timer, mask: true}
  extensions: null
  fips: false
  kernelArguments: []
  kernelType: default
  osImageURL: ""`),
  );
  expect(notices).toEqual([]);
  expect(resources[0].config).toEqual({
    name: '50-time',
    labels: { [roleLabel]: 'worker' },
    reboot: 'always',
    files: [{ path: '/a', contentBase64: '/w==', mode: 0o644, user: 'ntp', group: '0' }],
    units: [
      {
        name: 'a.service',
        isEnabled: true,
        content: '[Unit]',
        dropIns: [{ name: 'b.conf', content: 'c' }],
        restarts: false,
      },
      { name: 'd@.timer', isMasked: true, dropIns: [], restarts: false },
    ],
  });
});

test('annotations put restarts and commands in place of the reboot', () => {
  const annotations = 'roost/reboot: never, roost/restart: "a.service, b.service", roost/verify: ok, team: ops';
  const text = machineConfig(ignition('systemd: {units: [{name: a.service}]}'), annotations);
  expect(read(text).resources[0].config).toMatchObject({
    reboot: 'never',
    units: ['a.service', 'b.service'].map((name) => ({ name, restarts: true })),
    verify: { script: 'ok' },
  });
});

test.each([
  [withFile('contents: {source: "https://example.com/a"}'), /^5: .*remote sources.*base64 -w0/],
  [withFile('contents: {source: "data:,100%"}'), /^5: .*%25/],
  [withFile('contents: {source: "data:;base64,!!"}'), /^5: .*says base64/],
  [withFile('contents: {source: "data:,a", compression: gzip}'), /^5: .*does not unpack/],
  [withFile('contents: {source: "data:,a", verification: {hash: sha256-00}}'), /^5: .*does not match/],
  [withFile(`contents: {${packed(Buffer.alloc(20e6))}}`), /^5: .*limit of 512 KiB/],
  [withFile('mode: 644'), /^5: .*Write 0644, or 420/],
  [withFile('append: [{source: "data:,a"}]'), /^5: .*appending/],
  [machineConfig(ignition('storage: {files: [{path: ../a}]}')), /^5: .*escapes the root/],
  [machineConfig(ignition('passwd: {users: [{name: core}]}')), /^5: .*SSH keys.*roost\/update/],
  [machineConfig(ignition('systemd: {}', '1.0.0')), /^5: .*2.2.0 to 3.5.0/],
  [machineConfig('kernelArguments: [nosmt]'), /^5: .*kernel arguments/],
  [machineConfig('extensions: [usbguard]'), /^5: .*extensions/],
  [machineConfig('osImageURL: example.com/os'), /^5: .*osImageURL/],
  [machineConfig('', 'roost.io/reboot: never'), /^3: .*Did you mean "roost\/reboot"/],
  [`${head('MachineConfigPool', 'name: worker')}  nodeSelector: {matchLabels: {a: b}}`, /^5: .*takes no node selector/],
])('bad input %# is named with its line', (text, expected) => {
  expect(problemsOf(text)).toEqual([expect.stringMatching(expected)]);
});

test('many small packed files cannot add up past the limit', () => {
  const spec = files(`contents: {${packed(Buffer.alloc(500_000))}}`);
  const text = Array.from({ length: 20 }, (_, at) => machineConfig(spec, '', `c${at}`)).join('---\n');
  expect(problemsOf(text)).toEqual([expect.stringMatching(/^50: .*limit of 4 MiB/)]);
});
