import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { bundle } from '../../scripts/bundle.ts';

/** Gives the end-to-end tests a bundle of today's source, as `inject('roost')`. */
export default async function buildOnce(project) {
  const folder = await mkdtemp(path.join(os.tmpdir(), 'roost-bundle-'));
  project.provide('roost', await bundle(folder));
  return () => rm(folder, { recursive: true, force: true });
}
