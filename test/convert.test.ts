import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

const deployment = (name) => `
apiVersion: apps/v1
kind: Deployment
metadata: { name: ${name}, namespace: shop }
spec:
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec: { containers: [{ name: app, image: busybox, envFrom: [{ secretRef: { name: db } }] }] }
`;
const secret = '{ apiVersion: v1, kind: Secret, metadata: { name: db, namespace: shop }, stringData: { pw: hunter2 } }';
const service = `
apiVersion: v1
kind: Service
metadata: { name: web, namespace: shop }
spec: { selector: { app: web }, ports: [{ port: 80 }] }
`;

test('manifests become a job file, and all else is named with its command and without its values', async () => {
  const host = await localCluster();
  const file = host.write('shop.yaml', ['# shop', deployment('web'), secret, service].join('\n---\n'));
  const { code, stdout, stderr } = await host.cli('convert', '-f', file);
  expect(code).toBe(0);
  expect(stderr).toContain('roost namespace apply shop');
  expect(stderr).toContain('roost var put -namespace shop secrets/db pw=@FILE');
  expect(stderr).toMatch(/Service "web" is not part of a job file.*roost apply/s);
  expect(stdout + stderr).not.toContain('hunter2');
  expect(await host.cli('job', 'validate', host.write('web.hcl', stdout))).toMatchObject({ code: 0, stderr: '' });
});

test('several jobs need -out, which replaces no file unasked', async () => {
  const host = await localCluster();
  const files = ['api', 'web'].map((name) => host.write(`${name}.yaml`, deployment(name)));
  const refusal = (text) => ({ code: 1, stdout: '', stderr: expect.stringContaining(text) });
  expect(await host.cli('convert', '-f', ...files)).toMatchObject(refusal('-out FOLDER'));

  const mine = host.write('web.nomad.hcl', 'mine');
  const written = () => readdirSync(host.folder).filter((name) => name.endsWith('.hcl'));
  expect(await host.cli('convert', '-out', '.', ...files)).toMatchObject(refusal('-force'));
  expect(written()).toEqual(['web.nomad.hcl']);

  expect(await host.cli('convert', '-out', '.', '-force', ...files)).toMatchObject({ code: 0 });
  expect(readFileSync(path.resolve(host.folder, mine), 'utf8')).toContain('job "web" {');
  expect(statSync(path.join(host.folder, 'api.nomad.hcl')).mode & 0o777).toBe(0o600);
});

test("a Compose file and Nomad's JSON are told apart, and JSON may come through a pipe", async () => {
  const host = await localCluster();
  const compose = host.write('compose.yaml', 'services:\n  web:\n    image: nginx:1.27\n');
  expect((await host.cli('convert', '-f', compose, '-p', 'site')).stdout).toMatch(/^job "site" \{.*"nginx:1.27"/s);

  const { stdout: input } = await host.cli('job', 'run', '-output', host.write('a.hcl', systemJob({})));
  const { stdout } = await host.cli('convert', '-f', host.write('a.json', input));
  expect(stdout).toMatch(/type +=\s"system"/);
  expect(await host.spawn(['convert', '-json', '-f', '-'], { input }).done).toMatchObject({ code: 0, stdout });
});
