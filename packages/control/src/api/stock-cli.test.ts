import { execFile } from 'node:child_process';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { testApi } from './testing/test-api.ts';

/** The path of Nomad's own program, which is used as a client only. */
const program = process.env.NOMAD ?? '';

const jobFile = (image: string) => `job "edge/dns" {
  type = "system"
  update {
    canary = 30
  }
  group "web" {
    network {
      port "http" { to = 80 }
    }
    task "server" {
      driver = "docker"
      config {
        image = "${image}"
      }
    }
  }
}`;

test.skipIf(!program)('the stock Nomad CLI takes a job through its life', { timeout: 60_000 }, async () => {
  const api = await testApi({ gateway: { isConnected: () => true, openStream: () => new PassThrough().end('hi\n') } });
  const nomad = (line: string, input = '') =>
    new Promise<string>((resolve) => {
      const options = { env: { NOMAD_ADDR: api.url, CHECKPOINT_DISABLE: '1' } };
      const child = execFile(program, line.split(' '), options, (error, out) =>
        resolve(`${out}exit ${error?.code ?? 0}`),
      );
      child.stdin?.end(input);
    });
  const nodeId = await api.join('pi');

  expect(await nomad('job validate -', jobFile('dns:1'))).toMatch(/validation successful\nexit 0/);
  expect(await nomad('job run -detach -', jobFile('dns:1'))).toMatch(/registration successful.*exit 0/s);
  await api.obey();
  expect(await nomad('job plan -', jobFile('dns:2'))).toMatch(/1 canary.*"dns:1" => "dns:2".*exit 1/s);
  await nomad('job run -detach -', jobFile('dns:2'));
  await api.obey();
  const [{ ID, DeploymentID }] = await api.get('/v1/allocations');
  expect(await nomad(`deployment promote ${DeploymentID.slice(0, 8)}`)).toMatch(/"complete".*exit 0/s);
  expect(await nomad('status edge')).toMatch(/Latest Deployment.*successful.*exit 0/s);
  expect(await nomad(`alloc status ${ID.slice(0, 8)}`)).toMatch(
    /127\.0\.0\.1:\d+ -> 80.*"server" is "running".*exit 0/s,
  );
  expect(await nomad(`alloc logs ${ID.slice(0, 8)}`)).toBe('hi\nexit 0');
  expect(await nomad(`node status ${nodeId.slice(0, 8)}`)).toMatch(/Allocated Resources.*exit 0/s);
  expect(await nomad('job history -p edge/dns')).toMatch(/"dns:1" => "dns:2".*exit 0/s);
  expect(await nomad('job stop -purge -yes edge/dns')).toMatch(/finished with status "complete"\nexit 0/);
  expect(await nomad('job status')).toBe('No running jobs\nexit 0');
});
