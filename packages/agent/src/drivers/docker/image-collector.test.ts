import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { never } from '../testing/tasks.ts';
import { answer, mockedDocker } from './testing/mock-engine.ts';

const minuteMs = 60_000;

/** The image app:N has the id id-N. */
async function setUp(policy = {}, recorded?: string) {
  const { engine, root, clock, openDriver, launchOf } = await mockedDocker();
  const imagesFile = path.join(root, 'images.json');
  if (recorded) writeFileSync(imagesFile, recorded);
  const wanted = [];
  const open = () => openDriver({ imagesFile, policy, wantedImages: () => wanted });
  const add = (tag) => {
    const image = { Id: `id-${tag}`, RepoTags: [`app:${tag}`] };
    engine.images.set(`app:${tag}`, image).set(image.Id, image);
    engine.overrides.set(`/images/${image.Id}`, (response) => answer(response, 200, []));
    return image;
  };
  engine.overrides.set('/images/create', (response, query) => add(query.get('tag')) && response.end());
  const driver = await open();
  const fetch = (tag) =>
    driver.fetch(
      { driver: 'docker', image: `app:${tag}` },
      { digest: undefined, resolvesTag: false, onProgress() {} },
      never,
    );
  const removals = () =>
    engine.requests.filter(({ line }) => line.startsWith('DELETE /images')).map(({ url }) => url.split('/').at(-1));
  /** Time stands still while the engine answers. */
  const pass = async (minutes) => {
    for (let minute = 0; minute < minutes; minute++) {
      await clock.advance(minuteMs);
      for (let seen = -1; seen !== engine.requests.length; await new Promise((resolve) => setTimeout(resolve, 30)))
        seen = engine.requests.length;
    }
  };
  return { engine, driver, open, launchOf, add, fetch, wanted, removals, pass, imagesFile };
}

test('only an image that Roost pulled, and that nobody needs, is removed, after the delay and without force', async () => {
  const { engine, driver, launchOf, add, fetch, wanted, removals, pass } = await setUp();
  add('own');
  for (const tag of ['own', 'revert', 'retagged', 'unused']) await fetch(tag);
  await driver.create(launchOf({}, { fetched: await fetch('used') }), never);
  wanted.push('app:revert', 'not an image');
  engine.images.get('id-retagged').RepoTags.push('mine:1');
  await pass(4);
  expect(removals()).toEqual([]);
  await expect.poll(() => pass(3).then(removals), { timeout: 10_000 }).toEqual(['id-unused']);
  wanted.length = 0;
  await expect.poll(() => pass(3).then(removals), { timeout: 10_000 }).toEqual(['id-unused', 'id-revert']);
});

test('the next agent knows what was pulled, and writes nothing while the engine refuses to remove it', async () => {
  const { engine, driver, open, fetch, removals, pass, imagesFile } = await setUp({ imageDelayMs: minuteMs });
  await fetch('1');
  await driver.close();
  const written = statSync(imagesFile).mtimeMs;
  engine.overrides.set('/images/id-1', (response) => answer(response, 409, { message: 'in use' }));
  await open();
  await expect.poll(async () => (await pass(1).then(removals)).length, { timeout: 10_000 }).toBeGreaterThan(1);
  expect(statSync(imagesFile).mtimeMs).toBe(written);
});

test.each([
  [{ collectsImages: false }, '{"format":1,"content":{"images":[]}}'],
  [{}, '{"format":2,"content":{}}'],
])('with %j and the record %s, images and record are left alone', async (policy, recorded) => {
  const { fetch, removals, pass, imagesFile } = await setUp({ ...policy, imageDelayMs: 0 }, recorded);
  await fetch('1');
  await pass(2);
  expect([removals(), readFileSync(imagesFile, 'utf8')]).toEqual([[], recorded]);
});
