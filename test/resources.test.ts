import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';

test('a variable in a namespace outlives a crash of the server, and is not replaced by accident', async () => {
  const host = await localCluster([]);
  const inLab = (verb: string, ...args: string[]) => host.cli('var', verb, '-namespace', 'lab', ...args);
  expect(await host.cli('namespace', 'apply', 'lab')).toMatchObject({ code: 0 });
  const file = host.write('password.txt', 'hunter2\n');
  expect(await inLab('put', 'secrets/db', 'user=app', `password=@${file}`)).toMatchObject({ code: 0 });
  const again = await inLab('put', 'secrets/db', 'user=other');
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining('-force') });

  await host.kill('server');
  await host.startServer();
  expect(await inLab('get', '-item', 'password', 'secrets/db')).toMatchObject({ code: 0, stdout: 'hunter2\n' });
  expect((await host.cli('namespace', 'delete', 'lab')).stderr).toContain('it has 1 variable');
  expect(await inLab('purge', 'secrets/db')).toMatchObject({ code: 0 });
  expect(await host.cli('namespace', 'delete', 'lab')).toMatchObject({ code: 0 });
});
