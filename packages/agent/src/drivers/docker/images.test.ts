import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RetryLater } from '../driver.ts';
import { never } from '../testing/tasks.ts';
import { answer, mockedDocker } from './testing/mock-engine.ts';

const [old, fresh] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const imageWith = (digest, repository = 'app') => ({
  Id: `id-${digest}`,
  RepoDigests: [`mirror.test/app@sha256:${'c'.repeat(64)}`, `${repository}@${digest}`],
});

/** The registry has `fresh` under every name. */
async function setUp(authFileText = '{}') {
  const docker = await mockedDocker();
  const { engine, root } = docker;
  const authFile = path.join(root, 'config.json');
  writeFileSync(authFile, authFileText);
  const driver = await docker.openDriver({ authFile });
  const onPull = (handler) => engine.overrides.set('/images/create', handler);
  onPull((response, query) => {
    const [repository, tag] = [query.get('fromImage'), query.get('tag')];
    engine.images.set(`${repository}${tag.includes(':') ? '@' : ':'}${tag}`, imageWith(fresh, repository));
    response.end(`{"status":"Digest: ${fresh}"}\n`);
  });
  const progress = [];
  const fetch = (config, options = {}, signal = never) =>
    driver.fetch(
      { driver: 'docker', ...config },
      { digest: undefined, resolvesTag: false, onProgress: (line) => progress.push(line), ...options },
      signal,
    );
  const pulls = () => engine.requests.filter(({ line }) => line === 'POST /images/create');
  const sentLogin = () =>
    JSON.parse(Buffer.from(pulls()[0].headers['x-registry-auth'] ?? '', 'base64url').toString() || 'null');
  return { ...docker, onPull, fetch, progress, pulls, sentLogin };
}

test.each([
  [{ image: 'app:1' }, {}, old],
  [{ image: 'docker.io/library/app:1' }, {}, old],
  [{ image: 'app:2' }, {}, fresh],
  [{ image: 'app' }, {}, fresh],
  [{ image: 'app:1', forcePull: true }, {}, fresh],
  [{ image: 'app:1' }, { resolvesTag: true }, fresh],
  [{ image: 'app:latest', forcePull: true }, { digest: old }, old],
  [{ image: 'app:1' }, { digest: fresh }, fresh],
  [{ image: `app@${old}` }, { resolvesTag: true }, old],
  [{ image: 'localhost:5000/a/app' }, {}, fresh],
])('%j with %j is pulled only if it must be', async (config, options, digest) => {
  const { engine, fetch, pulls } = await setUp();
  for (const name of ['app:1', 'app:latest', `app@${old}`]) engine.images.set(name, imageWith(old));
  expect(await fetch(config, options)).toEqual({ digest, imageId: `id-${digest}` });
  expect(pulls()).toHaveLength(digest === fresh ? 1 : 0);
});

test.each(['', 'App:1', '../containers/x', 'app:1?x=y', 'a//b', 'app@sha256:short', 'a'.repeat(600)])(
  'the name %j is refused',
  async (image) => {
    await expect((await setUp()).fetch({ image })).rejects.toThrow('is not a valid name');
  },
);

test.each([
  [(response) => answer(response, 404, { message: 'manifest unknown' }), 'manifest unknown'],
  [(response) => response.end('{"status":"Pulling"}\n{"errorDetail":{"message":"no space left"}}\n'), 'no space left'],
  [(response) => response.end('{"status":"Pulling"}\n'), 'the download ended without an image.'],
])('a failed pull gives its reason (%#)', async (handler, reason) => {
  const { onPull, fetch } = await setUp();
  onPull(handler);
  await expect(fetch({ image: 'app:1' })).rejects.toThrow(`Cannot pull app:1: ${reason}`);
});

test('a rate limit asks for a long wait', async () => {
  const { onPull, fetch } = await setUp();
  onPull((response) => answer(response, 500, { message: 'toomanyrequests: limit reached' }));
  await expect(fetch({ image: 'app:1' })).rejects.toBeInstanceOf(RetryLater);
});

test.each([
  ['no route to host', old],
  ['pull access denied, repository does not exist', undefined],
])('after "%s" the local image is used, and the user is told', async (message, digest) => {
  const { engine, onPull, fetch, progress } = await setUp();
  engine.images.set('app:latest', imageWith(old));
  onPull((response) => answer(response, 500, { message }));
  expect(await fetch({ image: 'app' })).toEqual({ imageId: `id-${old}`, digest });
  expect(progress.at(-1)).toBe(`Using the image that is already on this host. Cannot pull app:latest: ${message}`);
  await expect(fetch({ image: 'app' }, { digest: fresh })).rejects.toThrow(message);
});

test.each([
  [{}, 'no progress for 2m'],
  [{ imagePullTimeoutMs: 5000 }, 'image_pull_timeout, 5s'],
])('a pull that hangs is given up (%j)', async (config, words) => {
  const { clock, onPull, fetch } = await setUp();
  const hungUp = new Promise((resolve) =>
    onPull((response) => response.on('close', resolve).write('{"status":"Pulling"}\n')),
  );
  let message = '';
  fetch({ image: 'app:1', ...config }).catch((error) => {
    message = error.message;
  });
  await expect.poll(() => clock.advance(10_000).then(() => message)).toContain(words);
  await hungUp;
});

test('two tasks share a pull, which goes on when one of them gives up', async () => {
  const { engine, onPull, fetch, pulls, progress } = await setUp();
  const asked = new Promise<any>(onPull);
  const impatient = new AbortController();
  const login = { image: 'app:1', auth: { username: 'u' } };
  const [first, second] = [fetch(login, {}, impatient.signal), fetch(login)];
  const response = await asked;
  await expect.poll(() => progress).toHaveLength(2);
  impatient.abort(new Error('stopped'));
  await expect(first).rejects.toThrow('stopped');
  engine.images.set('app:1', imageWith(fresh));
  response.end();
  expect(await second).toMatchObject({ digest: fresh });
  expect(pulls()).toHaveLength(1);
});

const hub = 'https://index.docker.io/v1/';
const auths = { [hub]: { auth: btoa('file:p:w') } };

test.each([
  [{ auths }, { auth: { username: 'job', password: 'x' } }, { username: 'job', password: 'x', serveraddress: hub }],
  [{ auths }, {}, { username: 'file', password: 'p:w', serveraddress: hub }],
  [{ auths }, { image: 'other.test/app' }, null],
  [{ auths, credsStore: 'token' }, {}, { identitytoken: hub, serveraddress: hub }],
  [
    { auths, credsStore: 'token', credHelpers: { 'docker.io': 'empty' } },
    {},
    { username: 'file', password: 'p:w', serveraddress: hub },
  ],
  [{ credsStore: 'absent' }, { authSoftFail: true }, null],
])('credentials come from the job, a helper or the file, in that order (%#)', async (file, config, login) => {
  const { root, fetch, sentLogin } = await setUp(`\uFEFF${JSON.stringify(file)}\r\n`);
  const helpers = {
    token: `printf '{"Username":"<token>","Secret":"%s"}' "$(cat)"`,
    empty: 'echo credentials not found; exit 1',
  };
  for (const [name, script] of Object.entries(helpers)) {
    writeFileSync(path.join(root, `docker-credential-${name}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  vi.stubEnv('PATH', `${root}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  await fetch({ image: 'app:1', ...config });
  expect(sentLogin()).toEqual(login);
});

test('a broken config.json is named, and not quoted', async () => {
  const { fetch } = await setUp('{"auths": hunter2');
  const { message } = await fetch({ image: 'app:1' }).catch((error) => error);
  expect(message).toContain('config.json is not a valid Docker config.json');
  expect(message).not.toContain('hunter2');
});
