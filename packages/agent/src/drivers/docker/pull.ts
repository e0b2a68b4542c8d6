import type { Clock } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { messageOf } from '@roost/shared/errors';
import * as v from 'valibot';
import { DriverUnavailable, RetryLater } from '../driver.ts';
import type { Credentials } from './credentials.ts';
import { type Engine, isRefusal } from './engine.ts';
import { formatImageName, type ImageName } from './image-name.ts';
import { jsonLines } from './streams.ts';

export interface Pull {
  readonly engine: Engine;
  readonly image: ImageName;
  readonly credentials: Credentials | undefined;
}

const stallMs = 120_000;
/** Docker Hub counts pulls over hours. Other limits are on bursts. */
const quotaDelayMs = 15 * 60_000;
const rateLimitDelayMs = 30_000;
/** The engine passes on a registry's trouble only in words. */
const outage = new RegExp(
  [
    'connection (refused|reset|timed out)|broken pipe|no route to host|network is (unreachable|down)|\\bEOF\\b',
    'i/o timeout|handshake timeout|timeout (exceeded|awaiting)|deadline exceeded|request canceled|stream error|GOAWAY',
    'no such host|server misbehaving|failure in name resolution|service unavailable|bad gateway|gateway time-?out',
    'internal server error|(status|code|HTTP)\\b.{0,200}?[ :]5\\d\\d( |$)',
  ].join('|'),
  'i',
);

const progressSchema = v.object({
  id: v.optional(v.string()),
  status: v.optional(v.string()),
  error: v.optional(v.string()),
  errorDetail: v.optional(v.object({ message: v.optional(v.string()) })),
});

interface SharedPull {
  readonly digest: Promise<string | undefined>;
  readonly cancel: AbortController;
  waiters: number;
}

/** Pulls images. Tasks that want one image with the same credentials share a pull, which ends when the last gives up. */
export class Puller {
  readonly #clock: Clock;
  readonly #pulls = new Map<string, SharedPull>();
  /** Monotonic, and of any pull. */
  #lastProgressAtMs = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Resolves with the digest that the registry gave, if the engine passed it on. */
  async pull(pull: Pull, timeoutMs: number | undefined, signal: AbortSignal): Promise<string | undefined> {
    signal.throwIfAborted();
    const key = JSON.stringify([pull.image, pull.credentials]);
    const shared = this.#pulls.get(key) ?? this.#begin(pull);
    this.#pulls.set(key, shared);
    shared.waiters++;
    const done = new AbortController();
    let cancelTimeout: (() => void) | undefined;
    try {
      return await new Promise((resolve, reject) => {
        shared.digest.then(resolve, reject);
        signal.addEventListener('abort', () => reject(signal.reason), { signal: done.signal });
        if (!timeoutMs) return;
        const late = new TooSlow(`it took longer than image_pull_timeout, ${formatDuration(timeoutMs)}`);
        cancelTimeout = this.#clock.after(timeoutMs, () => reject(explain(pull.image, late)));
      });
    } finally {
      done.abort();
      cancelTimeout?.();
      if (--shared.waiters === 0) {
        this.#pulls.delete(key);
        shared.cancel.abort();
      }
    }
  }

  #begin(pull: Pull): SharedPull {
    const cancel = new AbortController();
    return { digest: this.#download(pull, cancel), cancel, waiters: 0 };
  }

  async #download({ engine, image, credentials }: Pull, cancel: AbortController): Promise<string | undefined> {
    const queuedLayers = new Set<string | undefined>();
    const onStall = (): void => {
      // The engine downloads three layers at a time, and says nothing of those that wait behind another pull's.
      const isQueued = queuedLayers.size > 0 && this.#clock.monotonicMs() - this.#lastProgressAtMs < stallMs;
      if (isQueued) cancelStall = this.#clock.after(stallMs, onStall);
      else cancel.abort(new TooSlow(`it made no progress for ${formatDuration(stallMs)}`));
    };
    let cancelStall = this.#clock.after(stallMs, onStall);
    try {
      // With no tag the engine would pull them all. A slow registry is no silent engine, so the stall timer fires first.
      const query = { fromImage: image.repository, tag: image.digest ?? image.tag ?? 'latest' };
      const request = {
        method: 'POST',
        path: '/images/create',
        query,
        auth: credentials,
        deadlineMs: 2 * stallMs,
      } as const;
      let digest: string | undefined;
      for await (const line of jsonLines(await engine.stream(request, cancel.signal), progressSchema)) {
        if (line.errorDetail || line.error)
          throw new Error(line.errorDetail?.message ?? line.error ?? 'no reason given');
        digest = /^Digest: (sha256:[0-9a-f]{64})$/.exec(line.status ?? '')?.[1] ?? digest;
        if (line.status === 'Waiting') queuedLayers.add(line.id);
        else queuedLayers.delete(line.id);
        if (line.status === 'Downloading' || line.status === 'Extracting')
          this.#lastProgressAtMs = this.#clock.monotonicMs();
        cancelStall();
        cancelStall = this.#clock.after(stallMs, onStall);
      }
      return digest;
    } catch (error) {
      throw error instanceof DriverUnavailable ? error : explain(image, error);
    } finally {
      cancelStall();
    }
  }
}

class TooSlow extends Error {}

function explain(image: ImageName, cause: unknown): Error {
  const why = messageOf(cause);
  const message = `Cannot pull ${formatImageName(image)}: ${why}`;
  if (/pull rate limit/i.test(why)) return new RetryLater(message, quotaDelayMs, { cause });
  if (/toomanyrequests|too many requests/i.test(why) || isRefusal(cause, 429))
    return new RetryLater(message, rateLimitDelayMs, { cause });
  const isOutage = cause instanceof TooSlow || isRefusal(cause, 502, 503, 504) || outage.test(why);
  return isOutage ? new RetryLater(message, 0, { cause }) : new Error(message, { cause });
}
