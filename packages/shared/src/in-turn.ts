import type { RequestListener } from 'node:http';
import type { Socket } from 'node:net';

export const maxPipelinedRequests = 32;

/**
 * Handles a connection's requests one at a time, so that a limit on connections also limits the work under way. Node
 * starts every pipelined request at once, and never tells those that wait that their connection has closed.
 */
export function inTurn(handle: RequestListener): RequestListener {
  const waiting = new WeakMap<Socket, number>();
  return (request, response) => {
    if (response.socket) return handle(request, response);
    const { socket } = request;
    const count = (step: number): number => {
      const total = (waiting.get(socket) ?? 0) + step;
      waiting.set(socket, total);
      return total;
    };
    if (count(1) > maxPipelinedRequests) return void socket.destroy();
    response.once('socket', () => {
      count(-1);
      // Node is still in the middle of handing the socket over.
      queueMicrotask(() => socket.destroyed || handle(request, response));
    });
  };
}
