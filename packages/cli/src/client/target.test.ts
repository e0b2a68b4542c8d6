import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findLocalServers, leavePointer } from './local-server.ts';
import { findTarget } from './target.ts';

async function hostWithServer() {
  const dataDir = mkdtempSync(path.join(os.tmpdir(), 'roost-target-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const files = { address: 'https://127.0.0.1:5000\n', 'ca.pem': 'the CA\n', 'admin.token': 'local-secret\n' };
  for (const [name, content] of Object.entries(files)) writeFileSync(path.join(dataDir, name), content);
  const env = { XDG_STATE_HOME: path.join(dataDir, 'state') };
  await leavePointer('server', dataDir, env);
  return { dataDir, env };
}

test("on the server's own host nothing needs to be set", async () => {
  const { env } = await hostWithServer();
  const expected = { url: new URL('https://127.0.0.1:5000'), token: 'local-secret', caCert: 'the CA' };
  expect(await findTarget({}, env)).toEqual(expected);
  expect(await findTarget({ address: '127.0.0.1:5000' }, env)).toEqual(expected);
});

test.each(['https://127.0.0.1:5001', 'http://127.0.0.1:5000', 'https://127.0.0.2:5000'])(
  'a token found on this host is not sent to %s',
  async (address) => {
    const { env } = await hostWithServer();
    expect((await findTarget({}, { ...env, NOMAD_ADDR: address })).token).toBeUndefined();
  },
);

test('a flag wins over ROOST_*, that over NOMAD_*, and an empty variable is unset', async () => {
  const { env } = await hostWithServer();
  const variables = {
    ROOST_TOKEN: 'r',
    NOMAD_TOKEN: 'n',
    ROOST_ADDR: '',
    NOMAD_ADDR: '127.0.0.3',
    ROOST_NAMESPACE: 'a',
  };
  expect(await findTarget({ namespace: 'b' }, { ...env, ...variables })).toEqual({
    url: new URL('https://127.0.0.3:4646'),
    token: 'r',
    namespace: 'b',
  });
});

test('a state folder that cannot be written is no error', async () => {
  const { dataDir } = await hostWithServer();
  const env = { XDG_STATE_HOME: path.join(dataDir, 'address') };
  await leavePointer('server', dataDir, env);
  expect(await findLocalServers(env)).not.toContainEqual(expect.objectContaining({ token: 'local-secret' }));
});
