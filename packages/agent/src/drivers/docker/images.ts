import type { Clock } from '@roost/shared/clock';
import type { DockerConfig } from '@roost/shared/driver-config';
import { messageOf } from '@roost/shared/errors';
import { DriverUnavailable, type Fetched, type FetchOptions } from '../driver.ts';
import { findCredentials } from './credentials.ts';
import type { Engine } from './engine.ts';
import type { ImageCollector } from './image-collector.ts';
import { formatImageName, type ImageName, parseImageName } from './image-name.ts';
import { inspectImage, type LocalImage } from './local-image.ts';
import { Puller } from './pull.ts';

/** Decides between the image on this host and the registry's. */
export class Images {
  readonly #puller: Puller;
  readonly #authFile: string | undefined;
  readonly #collector: ImageCollector;

  constructor(clock: Clock, authFile: string | undefined, collector: ImageCollector) {
    this.#collector = collector;
    this.#puller = new Puller(clock);
    this.#authFile = authFile;
  }

  async fetch(engine: Engine, config: DockerConfig, options: FetchOptions, signal: AbortSignal): Promise<Fetched> {
    // The archive is not there yet. It is loaded when the container is made.
    if (config.load) return {};
    const image = pinnedImage(config, options.digest);
    const local = await inspectImage(engine, image, signal);
    if (local) this.#collector.noteUse(local.Id);
    const mayHaveMoved = image.tag === 'latest' || config.forcePull || options.resolvesTag;
    const asksRegistry = !image.digest && !options.isRestoring && mayHaveMoved;
    if (local && !asksRegistry) return describe(local, image);

    options.onProgress(`Downloading image ${formatImageName(image)}`);
    let digest: string | undefined;
    try {
      const credentials = await findCredentials(config, image.registry, this.#authFile);
      digest = await this.#puller.pull({ engine, image, credentials }, config.imagePullTimeoutMs, signal);
    } catch (error) {
      if (!local || signal.aborted || error instanceof DriverUnavailable) throw error;
      options.onProgress(`Using the image that is already on this host. ${messageOf(error)}`);
      // The containerd image store gives even a local build a digest, which no other node could pull.
      const isUnknown = /not found|manifest unknown|does not exist/i.test(messageOf(error));
      return isUnknown ? { imageId: local.Id } : describe(local, image);
    }
    const pulled = await inspectImage(engine, image, signal);
    if (!pulled) throw new Error(`Cannot pull ${formatImageName(image)}: the download ended without an image.`);
    if (pulled.Id !== local?.Id)
      await this.#collector.notePull(pulled.Id, image.digest ? undefined : formatImageName(image));
    return describe(pulled, image, digest);
  }
}

/** What to make a container from: the same bytes even if the tag has moved, under a name that `docker ps` can show. */
export function exactImageOf(config: DockerConfig, { digest, imageId }: Fetched): string {
  return !digest && imageId ? imageId : formatImageName(pinnedImage(config, digest));
}

function pinnedImage(config: DockerConfig, digest: string | undefined): ImageName {
  const written = parseImageName(config.image);
  return parseImageName(formatImageName({ ...written, digest: written.digest ?? digest }));
}

/** One image can have digests in several repositories, and several in one. */
function describe(local: LocalImage, image: ImageName, pulledDigest?: string): Fetched {
  const digests = (local.RepoDigests ?? [])
    .filter((name) => !name.startsWith('<none>'))
    .map(parseImageName)
    .filter(({ repository }) => repository === image.repository)
    .map(({ digest }) => digest);
  return {
    imageId: local.Id,
    digest: image.digest ?? (pulledDigest && digests.includes(pulledDigest) ? pulledDigest : digests[0]),
  };
}
