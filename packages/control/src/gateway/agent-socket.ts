import type { RoostError } from '@roost/shared/errors';
import { maxAgentFrameBytes, maxServerFrameBytes, type ServerFrame } from '@roost/shared/protocol';
import { WebSocket } from 'ws';

const messageTooBig = 1009;
/** Room for the largest desired set, and for the small frames that queue behind it. */
const maxUnsentBytes = maxServerFrameBytes + 1024 * 1024;
/** A small frame that waits costs far more than its bytes. */
export const maxUnsentFrames = 20_000;

/** The server's end of an agent's WebSocket, which speaks in frames. */
export class AgentSocket extends WebSocket {
  #unsentFrames = 0;

  sendFrame(frame: ServerFrame): void {
    if (this.bufferedAmount === 0) this.#unsentFrames = 0;
    if (this.bufferedAmount > maxUnsentBytes || this.#unsentFrames > maxUnsentFrames) {
      this.terminate();
      return;
    }
    this.#unsentFrames += 1;
    this.send(JSON.stringify(frame), () => {
      this.#unsentFrames = Math.max(0, this.#unsentFrames - 1);
    });
  }

  sendError({ code, message, hint }: RoostError): void {
    const isInProtocol = code === 'unsupported' || code === 'forbidden' || code === 'unavailable';
    this.sendFrame({
      type: 'error',
      code: isInProtocol ? code : 'invalid',
      message: hint ? `${message} ${hint}` : message,
    });
  }

  /** ws refuses an oversized frame from its header alone, by calling this: the last chance to say why. */
  override close(code?: number, reason?: string | Buffer): void {
    if (code === messageTooBig) {
      this.sendFrame({
        type: 'error',
        code: 'invalid',
        message: `A frame may be at most ${maxAgentFrameBytes} bytes.`,
      });
    }
    super.close(code, reason);
  }
}
