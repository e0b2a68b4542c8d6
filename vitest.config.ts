import { defineConfig } from 'vitest/config';

const slowdown = Number(process.env.SLOWDOWN ?? 1);
const dockerTests = '**/*.docker.test.ts';
const globalSetup = 'test/support/build-once.ts';

export default defineConfig({
  test: {
    testTimeout: 60_000 * slowdown,
    // Real processes on a shared machine can be starved. A test that needed its second try is shown as such.
    retry: process.env.CI ? 1 : 0,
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
