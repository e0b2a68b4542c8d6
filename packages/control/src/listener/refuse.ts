import { STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';

const lingerMs = 5000;

/** Answers in plain text on a connection that the HTTP server does not handle, and closes it. */
export function refuse(socket: Duplex, status: number, reason: string): void {
  const body = `${reason}\n`;
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    'Connection: close',
    'Content-Type: text/plain; charset=utf-8',
    `Content-Length: ${Buffer.byteLength(body)}`,
  ];
  // Closing with input unread would reset the connection, and the client might never see the answer.
  const deadline = setTimeout(() => socket.destroy(), lingerMs).unref();
  socket.on('error', () => socket.destroy()).once('close', () => clearTimeout(deadline));
  socket.resume().end(`${head.join('\r\n')}\r\n\r\n${body}`);
}
