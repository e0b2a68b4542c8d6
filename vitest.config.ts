import { defineConfig } from 'vitest/config';

const slowdown = Number(process.env.SLOWDOWN ?? 1);
const dockerTests = '**/*.docker.test.ts';
const globalSetup = 'test/support/build-once.ts';

export default defineConfig({
  test: {
    testTimeout: 60_000 * slowdown,
    hookTimeout: 60_000 * slowdown,
    expect: { poll: { timeout: 20_000 * slowdown, interval: 25 * slowdown } },
    projects: [
      { extends: true, test: { name: 'unit', include: ['packages/**/*.test.ts'], exclude: [dockerTests] } },
      {
        extends: true,
        test: { name: 'e2e', include: ['test/**/*.test.ts'], exclude: [dockerTests], globalSetup },
      },
      {
        extends: true,
        test: { name: 'docker', include: [`{packages,test}/${dockerTests}`], fileParallelism: false, globalSetup },
      },
    ],
  },
});
