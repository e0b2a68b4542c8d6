import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { bundle } from '../../scripts/bundle.ts';

/** Gives the end-to-end tests a bundle of today's source, as `inject('roost')`. */
export default async function buildOnce(project) {
  // Bundling takes minutes on an emulated CPU.
  if (process.env.ROOST_BUNDLE) return project.provide('roost', path.resolve(process.env.ROOST_BUNDLE));
  const folder = await mkdtemp(path.join(os.tmpdir(), 'roost-bundle-'));
  project.provide('roost', await bundle(folder));
  return () => rm(folder, { recursive: true, force: true });
}
