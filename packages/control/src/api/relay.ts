import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Call } from './route.ts';

export interface Framing {
  frame(chunk: Uint8Array): Uint8Array;
  /** Sent when there is nothing else to send, so that proxies keep the connection. */
  readonly heartbeat: Uint8Array | undefined;
}

/** How long an agent has to refuse a stream while its refusal can still become the response's status. */
const openingMs = 1000;
const heartbeatMs = 10_000;

/** Passes an agent's stream on as a response body. It takes a chunk only when the client has room for it. */
export async function relay(
  { clock, log, request, hangUp }: Call,
  open: (signal: AbortSignal) => AsyncIterable<Uint8Array>,
  framing: Framing,
): Promise<ReadableStream<Uint8Array>> {
  const cancelled = new AbortController();
  const signal = AbortSignal.any([request.signal, cancelled.signal]);
  const source = open(signal)[Symbol.asyncIterator]();
  let pending = withPatience(source.next(), clock);
  await pending(openingMs);

  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    let result = await pending(heartbeatMs);
    while (!result && !framing.heartbeat) result = await pending(heartbeatMs);
    if (cancelled.signal.aborted) return;
    if (result?.done) return controller.close();
    if (result) {
      pending = withPatience(source.next(), clock);
      controller.enqueue(framing.frame(result.value));
    } else if (framing.heartbeat) controller.enqueue(framing.heartbeat);
  };
  // Breaking the connection keeps a stream that was cut short from looking complete.
  const breakOff = (error: unknown): void => {
    if (!signal.aborted) log.warn({ reason: messageOf(error) }, 'A stream from an agent broke off');
    hangUp();
  };
  return new ReadableStream<Uint8Array>(
    { pull: (controller) => pull(controller).catch(breakOff), cancel: () => cancelled.abort() },
    { highWaterMark: 0 },
  );
}

/** Lets one promise be waited for again and again, each time with a limit. `Promise.race` would leak on each wait. */
function withPatience<Value>(promise: Promise<Value>, clock: Clock): (limitMs: number) => Promise<Value | undefined> {
  let isSettled = false;
  let wake: (() => void) | undefined;
  const onSettled = (): void => {
    isSettled = true;
    wake?.();
  };
  promise.then(onSettled, onSettled);
  return (limitMs) => {
    if (isSettled) return promise;
    return new Promise((resolve) => {
      const cancel = clock.after(limitMs, () => resolve(undefined));
      wake = (): void => {
        cancel();
        resolve(promise);
      };
    });
  };
}
