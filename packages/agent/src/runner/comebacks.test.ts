import { expect, test } from 'vitest';
import { assignment, noRestarts, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

test.each([
  ['in mode "delay"', 'delay', true],
  ['with no server', 'fail', false],
] as const)(
  'restarts used up %s after a healthy verdict are reported until the next trial',
  async (_, mode, isConnected) => {
    const node = await fakeNode();
    const dns = assignment({ tasks: [task({ restart: { ...noRestarts, intervalMs: 60_000, mode } })] });
    await node.desire([dns]);
    await node.wait(10_000);
    expect(node.report(dns)).toMatchObject({ verdict: { isHealthy: true }, exhaustion: undefined });

    node.runner.setConnected(isConnected);
    await node.crash(dns);
    await node.wait(60_000);
    await node.restart();
    const exhaustion = { trial: 0, reason: 'task "main" exited with code 1, and has used up its restarts (0 in 1m)' };
    expect(node.report(dns)).toMatchObject({ isPassing: true, exhaustion });

    await node.desire([{ ...dns, trial: 1 }]);
    expect(node.report(dns)?.exhaustion).toBeUndefined();
  },
);

test.each([false, true])(
  'a revived allocation exits before another job gets its port (agent restarted: %s)',
  async (restarts) => {
    const node = await fakeNode();
    const onPort = (id, hostPort) =>
      assignment({
        job: { ...assignment().job, id },
        tasks: [task({ restart: noRestarts })],
        ports: [{ label: 'main', hostPort }],
      });
    const [revived, heir, bystander] = [onPort('old', 53), onPort('new', 53), onPort('other', 80)];
    await node.desire([revived]);
    await node.crash(revived);
    node.runner.setConnected(false);
    await node.wait(5000);

    node.docker.stopTakesMs = 3000;
    node.runner.setConnected(true);
    await node.desire([heir, bystander], { retained: [revived.id] });
    if (restarts) await node.restart();
    const states = () => [revived, heir, bystander].map((each) => node.state(each));
    expect(states()).toEqual(['running', 'created', 'running']);
    await node.wait(3000);
    expect(states()).toEqual(['exited', 'running', 'running']);
  },
);

test('an agent that starts without a consent that a stored task needs names the flag', async () => {
  const node = await fakeNode();
  node.consents = ['host_paths'];
  const backup = task({ name: 'backup', config: { driver: 'docker', image: 'x', volumes: ['${meta.disk}:/d'] } });
  await node.desire([assignment({ tasks: [task(), backup] })]);
  await node.restart();
  expect(node.errors).toEqual([]);

  node.consents = [];
  await node.restart();
  expect(node.errors).toEqual([expect.stringMatching(/^Task "backup" of job "dns" .* --allow host_paths/)]);
});
