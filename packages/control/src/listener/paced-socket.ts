import { WebSocket } from 'ws';

const maxUnsentPongs = 64;

/** A WebSocket whose far end cannot fill our memory by sending pings and reading no pongs. */
export class PacedSocket extends WebSocket {
  #unsentPongs = 0;

  /** ws calls this for each ping. */
  override pong(data?: unknown, isMasked?: boolean): void {
    if (this.#unsentPongs >= maxUnsentPongs) return;
    this.#unsentPongs += 1;
    super.pong(data, isMasked, () => {
      this.#unsentPongs -= 1;
    });
  }
}
