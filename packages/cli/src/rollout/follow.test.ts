import { RoostError } from '@roost/shared/errors';
import { expect, onTestFinished, test, vi } from 'vitest';
import { followDeployment } from './follow.ts';

test('a deployment that cannot be read leaves no timer to keep the command from ending', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const api = { changed: () => Promise.reject(new RoostError('not-found', 'There is no such deployment.')) };
  await expect(followDeployment(api, '3f2a91c0', {})).rejects.toThrow('There is no such deployment.');
  expect(vi.getTimerCount()).toBe(0);
});
