import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { Header } from 'tar';
import { expect, test } from 'vitest';
import { realFolders, serveHttp } from '../testing/real-folders.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { fetchArtifact } from './fetch-artifact.ts';
import { usualLimits } from './limits.ts';
import { parseSource } from './source.ts';

const defaults = { destination: 'local/', mode: 'any', options: {}, headers: {}, isInsecure: false, chowns: false };
const digest = (algorithm: string) => createHash(algorithm).update('hello\n').digest('hex');

/** Serves what a shell script makes, and fetches from there into a real allocation. */
async function site(script = '') {
  const www = scratchFolder();
  execSync(`mkdir -p app/bin; echo hello > app/bin/run; chmod 4755 app/bin/run; cp app/bin/run hello; ${script}`, {
    cwd: www,
    stdio: 'pipe',
  });
  const requests = [];
  const origin = await serveHttp((request, response) => {
    requests.push(request);
    const { pathname, searchParams } = new URL(request.url, origin);
    if (searchParams.has('to')) response.writeHead(302, { location: searchParams.get('to') || request.url }).end();
    else if (existsSync(www + pathname)) response.end(readFileSync(www + pathname));
    else response.writeHead(pathname === '/busy' ? 503 : 404).end();
  });
  const allocation = await realFolders();
  const get = (source: string, patch = {}, limits = {}) =>
    fetchArtifact(
      { ...defaults, source: source.replace(/^(git::)?\//, `$1${origin}/`), ...patch },
      allocation,
      new AbortController().signal,
      { ...usualLimits, ...limits },
    );
  const read = (file: string) => readFileSync(`${allocation.folders.local}/${file}`, 'utf8');
  return { ...allocation, www, origin, requests, get, read };
}

function tarOf(...entries: [type: string, path: string, linkpath?: string][]) {
  const blocks = entries.map(([type, path, linkpath]) => {
    const header = new Header({ type, path, linkpath, size: 0, mode: 0o644, mtime: new Date(0) });
    header.encode();
    return header.block;
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

test.for([
  ['a.tar', 'tar cf a.tar app'],
  ['a.tgz', 'tar czf a.tgz ./app'],
  ['a.tar.bz2', 'tar cjf a.tar.bz2 app', 'bzip2'],
  ['a.tar.xz', 'tar cJf a.tar.xz app', 'xz'],
  ['a.tar.zst', 'tar c app | zstd > a.tar.zst', 'zstd'],
  ['a.zip', 'zip -ry a.zip app', 'zip'],
  ['a?archive=tar.gz', 'tar czf a app'],
])('%s unpacks with its links and modes, over an earlier try', async ([source, script, tool = 'tar'], { skip }) => {
  skip(!process.env.PATH.split(':').some((folder) => existsSync(`${folder}/${tool}`)), `${tool} is not installed`);
  const { get, read, folders } = await site(`ln -s bin/run app/link; ln app/bin/run app/hard; ${script}`);
  for (const _ of [1, 2]) await get(`/${source}`);
  expect(['bin/run', 'link', 'hard'].map((file) => read(`app/${file}`))).toEqual(Array(3).fill('hello\n'));
  expect(statSync(`${folders.local}/app/bin/run`).mode & 0o7700).toBe(0o700);
});

test('mode, filename, archive and //subfolder decide where a download goes', async () => {
  const { get, read, folders } = await site('gzip -k hello; tar czf a.tgz app; tar cf two.tar app hello');
  await get('/hello', { destination: '/local/one' });
  await get('/hello', { destination: 'local/two', mode: 'file' });
  await get('/hello?filename=three');
  await get('/hello.gz');
  await get('/a.tgz', { destination: 'local/four', mode: 'file' });
  await get('/a.tgz//*/bin', { destination: 'local/five', mode: 'dir' });
  for (const file of ['one/hello', 'two', 'three', 'hello', 'four', 'five/run']) expect(read(file)).toBe('hello\n');
  await get('/a.tgz', { options: { archive: 'false' } });
  expect(readdirSync(folders.local)).toContain('a.tgz');
  await expect(get('/two.tar', { mode: 'file' })).rejects.toThrow('exactly one file, and it has 2');
  await expect(get('/hello', { mode: 'dir' })).rejects.toThrow('it is a single file');
});

test('every form of checksum is checked before anything is put in place', async () => {
  const { get, origin, folders } = await site('sha256sum app/bin/run hello > SUMS; sha1sum --tag hello > BSD');
  const wrong = get('/hello', { options: { checksum: `md5:${'0'.repeat(32)}` } });
  await expect(wrong).rejects.toThrow(`its md5 checksum is ${digest('md5')}, and the job expects 0000`);
  await expect(get('/hello?checksum=sha256:abc')).rejects.toThrow('all its digits');
  await expect(get('/BSD?checksum=file:./SUMS')).rejects.toThrow('no line for "BSD"');
  expect(readdirSync(folders.local)).toEqual([]);
  const named = ['md5', 'sha1', 'sha256', 'sha512'].map((name) => `${name}:${digest(name)}`);
  for (const checksum of [...named, digest('sha1').toUpperCase(), `file:${origin}/SUMS`, `file:${origin}/BSD`]) {
    await get('/hello', { options: { checksum } });
  }
  expect(readdirSync(folders.local)).toEqual(['hello']);
});

test('credentials reach their own host, and neither another nor an error', async () => {
  const [first, second] = [await site(), await site()];
  const signedIn = first.origin.replace('//', '//me:hunter2@');
  await first.get(`${signedIn}/hello?to=${second.origin}/hello&archive=false`, { headers: { 'X-Key': 'k' } });
  expect(first.requests[0].url).toBe(`/hello?to=${second.origin}/hello`);
  expect(first.requests[0].headers).toMatchObject({ authorization: `Basic ${btoa('me:hunter2')}`, 'x-key': 'k' });
  expect(Object.keys(second.requests[0].headers).sort()).toEqual(['connection', 'host', 'user-agent']);
  await expect(first.get(`${signedIn}/gone?token=hunter2`)).rejects.toMatchObject({
    code: 'invalid',
    message: `${first.origin}/gone (${new URL(first.origin).host} answered with HTTP 404)`,
  });
  await expect(first.get('/busy')).rejects.toMatchObject({ code: 'unavailable' });
  await expect(first.get('/loop?to=')).rejects.toThrow('more than 10 times');
  await expect(first.get(`/x?to=file://${first.www}/hello`)).rejects.toThrow('redirects to something other');
});

test('no entry, link or destination leaves the allocation', async () => {
  const { get, www, outside, folders } = await site('tar cf good.tar app');
  writeFileSync(`${outside}/file`, '');
  const archives = [
    tarOf(['File', '../../../../../../outside/new']),
    tarOf(['File', `${outside}/new`]),
    tarOf(['SymbolicLink', 'out', outside]),
    tarOf(['SymbolicLink', 'out', outside], ['SymbolicLink', 'out/new', 'x']),
    tarOf(['SymbolicLink', 'here', '.'], ['SymbolicLink', 'up', 'here/..']),
    tarOf(['Link', 'hard', `${outside}/file`]),
    tarOf(['Link', 'hard', '../download']),
  ];
  for (const archive of archives) {
    writeFileSync(`${www}/bad.tar`, archive);
    await expect(get('/bad.tar')).rejects.toThrow('leads outside');
  }
  for (const archive of [tarOf(['SymbolicLink', 'out', outside], ['File', 'out/new']), tarOf(['FIFO', 'pipe'])]) {
    writeFileSync(`${www}/bad.tar`, archive);
    await expect(get('/bad.tar')).rejects.toThrow(/EEXIST|not a file/);
  }
  expect(readdirSync(folders.local)).toEqual([]);
  symlinkSync(outside, `${folders.local}/app`);
  await expect(get('/good.tar')).rejects.toThrow('leads outside');
  await expect(get('/hello', { destination: 'local/app' })).rejects.toThrow('leads outside');
  await expect(get('/hello', { destination: '../../../outside' })).rejects.toThrow('leads outside');
  await expect(get('/hello?filename=../x')).rejects.toThrow('plain file name');
  expect(readdirSync(outside)).toEqual(['file']);
});

test('what is too large, too slow or damaged is refused, and leaves nothing', async () => {
  const { get, folders, root } = await site(
    'head -c 3000000 /dev/zero > big; gzip -k big; tar czf big.tgz big; tar cf app.tar app; cp hello bad.tgz; cp hello bad.tar; cp hello bad.zip; tar c big | head -c 9000 > cut.tar',
  );
  for (const file of ['big', 'big.gz', 'big.tgz']) {
    await expect(get(`/${file}`, {}, { bytes: 2 ** 20 })).rejects.toThrow('over the limit of 1 MiB');
  }
  await expect(get('/app.tar', {}, { entries: 2 })).rejects.toThrow('over 2 entries');
  await expect(get(`${await serveHttp(() => {})}/x`, {}, { deadlineMs: 60 })).rejects.toThrow('it took over');
  for (const file of ['bad.tgz', 'bad.tar', 'bad.zip', 'cut.tar']) await expect(get(`/${file}`)).rejects.toThrow(file);
  expect([readdirSync(folders.local), readdirSync(`${root}/.artifacts`)]).toEqual([[], []]);
});

test("git gives a ref or a part of it, and never one of the host's repositories", async () => {
  const commit = 'git add . && git -c user.name=a -c user.email=a@b commit -qm x';
  const { get, read, www } = await site(
    `cd app; git init -q; ${commit}; git tag v1; echo newer > bin/run; ${commit}; git update-server-info`,
  );
  await get('git::/app/.git');
  await get('git::/app/.git//bin?ref=v1', { destination: 'local/old' });
  expect([read('bin/run'), read('old/run')]).toEqual(['newer\n', 'hello\n']);
  await expect(get(`git::file://${www}/app`)).rejects.toThrow("'file' not allowed");
});

test('short forms of sources are understood, and those that need a sign-in are refused', () => {
  const parse = (source: string, options = {}) => parseSource({ source, options, mode: 'any' });
  expect(parse('github.com/a/b/conf?ref=v1')).toMatchObject({
    remote: 'https://github.com/a/b.git',
    subfolder: 'conf',
    ref: 'v1',
  });
  expect(parse('git@example.com:a/b.git//c')).toMatchObject({ remote: 'git@example.com:a/b.git', subfolder: 'c' });
  expect(parse('b.s3.amazonaws.com/k').url.href).toBe('https://b.s3.amazonaws.com/k');
  expect(parse('gcs::https://www.googleapis.com/storage/v1/b/k').url.href).toBe('https://storage.googleapis.com/b/k');
  expect(() => parse('s3://b/k')).toThrow('presigned');
  expect(() => parse('s3::https://example.com/b/k', { aws_access_key_id: 'x' })).toThrow('presigned');
  for (const source of ['/srv/file', 'file:///srv/file', 'hg::https://example.com/r']) {
    expect(() => parse(source)).toThrow('must start with');
  }
});
