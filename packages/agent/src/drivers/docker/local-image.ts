import type { DockerConfig } from '@roost/shared/driver-config';
import { messageOf, RoostError } from '@roost/shared/errors';
import * as v from 'valibot';
import { openConfined } from '../../runner/confined-files.ts';
import { allocationFolderOf } from '../../runner/task-paths.ts';
import { DriverUnavailable, type Launch } from '../driver.ts';
import type { Engine } from './engine.ts';
import { formatImageName, type ImageName, parseImageName } from './image-name.ts';
import { jsonLines } from './streams.ts';

export interface LocalImage {
  readonly Id: string;
  readonly RepoTags?: readonly string[] | null;
  readonly RepoDigests?: readonly string[] | null;
}

export const streamErrorSchema = v.object({ errorDetail: v.object({ message: v.string() }) });
const loadDeadlineMs = 30 * 60_000;

export function inspectImage(engine: Engine, image: ImageName, signal: AbortSignal): Promise<LocalImage | undefined> {
  const name = formatImageName(image.digest ? { ...image, tag: undefined } : image);
  return engine.find<LocalImage>({ path: `/images/${name}/json` }, signal);
}

/** Gives the engine the archive that `load` names. Resolves with the id of the task's image. */
export async function loadImage(
  engine: Engine,
  { config, folders }: Launch<DockerConfig>,
  signal: AbortSignal,
): Promise<string> {
  try {
    const file = await openConfined(allocationFolderOf(folders), `${folders.local}/${config.load}`);
    const archive = file.createReadStream();
    try {
      const request = {
        method: 'POST',
        path: '/images/load',
        query: { quiet: true },
        archive,
        deadlineMs: loadDeadlineMs,
        quietMs: loadDeadlineMs,
      } as const;
      for await (const { errorDetail } of jsonLines(await engine.stream(request, signal), streamErrorSchema)) {
        throw new Error(errorDetail.message);
      }
    } finally {
      archive.destroy();
    }
    const image = await inspectImage(engine, parseImageName(config.image), signal);
    if (!image) throw new Error(`it does not hold ${config.image}`);
    return image.Id;
  } catch (cause) {
    if (signal.aborted || cause instanceof DriverUnavailable) throw cause;
    throw new RoostError('invalid', `Cannot load the image archive "local/${config.load}": ${messageOf(cause)}`, {
      cause,
    });
  }
}
