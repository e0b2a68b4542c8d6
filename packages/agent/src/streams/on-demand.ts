import type { ServeRequest } from '../link/streams.ts';
import type { RequestParts } from './requests.ts';

/** Most agents are never asked for a terminal, a file or statistics, so that code is loaded with the first request. */
export function serveOnDemand(parts: RequestParts): ServeRequest {
  let loaded: Promise<ServeRequest> | undefined;
  return async function* (...asked): AsyncGenerator<Uint8Array> {
    loaded ??= import('./requests.ts').then(({ requestServer }) => requestServer(parts));
    yield* (await loaded)(...asked);
  };
}
