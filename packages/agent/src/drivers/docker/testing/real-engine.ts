import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { systemClock } from '@roost/shared/clock';
import { createLogger } from '@roost/shared/log';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../../../testing/scratch-folder.ts';
import { launchIn, never, recordingListener } from '../../testing/tasks.ts';
import { DockerDriver } from '../docker-driver.ts';
import { findEndpoints } from '../endpoint.ts';
import { Engine, type EngineRequest } from '../engine.ts';

const driverOf = (nodeId: string) =>
  new DockerDriver({
    nodeId,
    nodeName: 'test',
    dataDir: tmpdir(),
    clock: systemClock,
    log: createLogger('test', 'silent'),
  });

/** Says loudly that the tests are skipped, or throws where they must not be. */
export async function whyNoEngine() {
  const excuse = await askEngine();
  if (excuse && process.env.ROOST_REQUIRE_DOCKER) throw new Error(`Docker is required, but ${excuse}`);
  if (excuse) process.stderr.write(`\n*** SKIPPED: NOT tested on a real Docker engine: ${excuse} ***\n\n`);
  return excuse;
}

async function askEngine() {
  if (!process.env.DOCKER_HOST) return 'DOCKER_HOST is not set';
  const driver = driverOf(randomUUID());
  await driver.open(recordingListener());
  await driver.close();
  const { status } = driver.fingerprint();
  return status.isHealthy ? undefined : status.description;
}

export function callEngine(path: string, method?: EngineRequest['method']) {
  const engine = new Engine(findEndpoints(undefined, process.env)[0], undefined, systemClock);
  return engine.call<any>({ method, path }, never);
}

/** A driver whose containers are removed when the running test ends. */
export async function realDocker(nodeId: string = randomUUID()) {
  const root = scratchFolder();
  const driver = driverOf(nodeId);
  const listener = recordingListener();
  await driver.open(listener);
  onTestFinished(async () => {
    const tasks = await driver.list(never);
    await Promise.all(tasks.map((task) => driver.remove(task, never)));
    await Promise.all(tasks.map(({ allocationId }) => driver.releaseNetwork(allocationId, never)));
    await driver.close();
  });
  const fetch = (image, digest?) =>
    driver.fetch({ driver: 'docker', image }, { digest, resolvesTag: false, onProgress() {} }, never);
  const launchOf = async (script, config = {}, rest = {}) => {
    const whole = { driver: 'docker', image: 'busybox:1.36', command: 'sh', args: ['-c', script], ...config } as const;
    return launchIn(root, whole, { fetched: await fetch(whole.image), ...rest });
  };
  return { nodeId, driver, heard: listener.heard, fetch, launchOf };
}
