import { existsSync } from 'node:fs';
import { type Endpoint, findEndpoints } from '@roost/agent/drivers/docker/endpoint';
import { Engine } from '@roost/agent/drivers/docker/engine';
import { systemClock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import { checkRoom } from './disk.ts';
import { type Finding, ok, problem, problemFrom, stepDeadlineMs, warning } from './finding.ts';
import { isInstalled } from './programs.ts';
import type { Daemon } from './subject.ts';

export interface EngineFacts {
  readonly Version?: string;
  readonly ApiVersion?: string;
  readonly MemoryLimit?: boolean;
  readonly OSType?: string;
  readonly DockerRootDir?: string;
}

const oldestApiMinor = 40;
const startIt = 'Start it: sudo systemctl enable --now docker';

/** An agent that may run plain processes is of use without an engine. */
export async function checkDocker({ config }: Daemon): Promise<Finding[]> {
  const findings = await examine(config.dockerHost);
  if (!config.consents?.includes('raw_exec')) return findings;
  return findings.map((finding) => (finding.level === 'problem' ? { ...finding, level: 'warning' } : finding));
}

async function examine(host: string | undefined): Promise<Finding[]> {
  let endpoints: Endpoint[];
  try {
    endpoints = findEndpoints(host, process.env);
  } catch (error) {
    return [problemFrom(error, 'Correct DOCKER_HOST, or unset it to use the engine on this host.')];
  }
  if (endpoints.length === 0) {
    if (isInstalled('dockerd')) return [problem('Docker is installed, and not running.', startIt)];
    return [problem('Docker is not installed.', 'On Debian, Ubuntu and Raspberry Pi OS: sudo apt install docker.io')];
  }
  const results = await Promise.all(endpoints.map(examineEndpoint));
  return results.find(([first]) => first?.level !== 'problem') ?? results.flat();
}

async function examineEndpoint(endpoint: Endpoint): Promise<Finding[]> {
  const signal = AbortSignal.timeout(stepDeadlineMs);
  const ask = (path: string): Promise<EngineFacts> =>
    new Engine(endpoint, undefined, systemClock).call({ path }, signal);
  try {
    const facts = { ...(await ask('/version')), ...(await ask('/info')) };
    const folder = endpoint.options.socketPath && facts.DockerRootDir;
    return [...judgeEngine(endpoint.name, facts), ...(folder && existsSync(folder) ? [await checkRoom(folder)] : [])];
  } catch (error) {
    return [explainSilence(endpoint.name, signal.aborted ? undefined : error)];
  }
}

export function judgeEngine(name: string, { Version, ApiVersion, MemoryLimit, OSType }: EngineFacts): Finding[] {
  if (!ApiVersion) return [problem(`What listens at ${name} is not a Docker engine.`, 'Correct DOCKER_HOST.')];
  const findings = [ok(`Docker ${Version} answers at ${name}.`)];
  if (Number(ApiVersion.split('.')[1]) < oldestApiMinor) {
    findings.push(
      problem(`Its API is ${ApiVersion}, and Roost needs 1.${oldestApiMinor}.`, 'Install Docker 20.10 or later.'),
    );
  }
  if (OSType && OSType !== 'linux') {
    findings.push(problem(`It runs ${OSType} containers.`, 'Switch it to Linux containers.'));
  }
  if (MemoryLimit === false) {
    const fix = 'On a Raspberry Pi, add cgroup_enable=memory to the line in /boot/firmware/cmdline.txt, and reboot.';
    findings.push(warning("Tasks' memory limits have no effect: the memory cgroup is off.", fix));
  }
  return findings;
}

/** With no error, the engine took the call and never answered. */
export function explainSilence(name: string, error: unknown): Finding {
  if (error === undefined) {
    const fix = 'See why with journalctl -u docker, then: sudo systemctl restart docker';
    return problem(`Docker at ${name} did not answer in ${stepDeadlineMs / 1000}s.`, fix);
  }
  const reason = `${messageOf(error)} ${error instanceof Error ? messageOf(error.cause ?? '') : ''}`;
  if (/EACCES|EPERM/.test(reason)) {
    const fix = 'Run the agent as root. Or join the docker group, and log in again: sudo usermod -aG docker $USER';
    return problem(`This user may not use Docker at ${name}.`, fix);
  }
  if (/ENOENT|ECONNREFUSED/.test(reason)) return problem(`Docker is not running at ${name}.`, startIt);
  return problem(messageOf(error), 'Check DOCKER_HOST, and see what the engine says: journalctl -u docker');
}
