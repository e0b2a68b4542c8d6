import { answer, MockEngine } from '../../packages/agent/src/drivers/docker/testing/mock-engine.ts';

const engine = new MockEngine(process.argv[2]);
engine.overrides.set('/volumes', (response) => answer(response, 200, { Volumes: [...engine.volumes.values()] }));
engine.overrides.set('/images/create', (response) => {
  const image = { Id: `sha256:${'1'.repeat(64)}`, RepoTags: ['app:1'], RepoDigests: [`app@sha256:${'2'.repeat(64)}`] };
  for (const name of [image.Id, ...image.RepoTags, ...image.RepoDigests]) engine.images.set(name, image);
  answer(response, 200, { status: 'Downloaded' });
});
await engine.listen();
setInterval(() => {
  engine.now = new Date().toISOString();
  engine.requests.splice(0, engine.requests.length - 100);
}, 1000);
