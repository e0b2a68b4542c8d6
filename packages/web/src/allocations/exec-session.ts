import type { WireExecInput, WireExecOutput } from '@roost/shared/wire/client';
import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import { token } from '../data/api.ts';
import { allowSpanStyles } from './span-styles.ts';
import '@xterm/xterm/css/xterm.css';

export interface ExecRequest {
  readonly allocationId: string;
  readonly task: string;
  readonly command: readonly string[];
  readonly isForScreenReader: boolean;
}

interface Listeners {
  /** With a sentence that says how. */
  onEnd(how: string): void;
  /** The user wants the keyboard back. */
  onLeave(): void;
}

/** A message may have 1 MiB, and a paste may have more. */
const chunkBytes = 16 * 1024;

/** Shows a command's terminal in `host`, and gives the function that ends it. */
export function startSession(host: HTMLElement, request: ExecRequest, { onEnd, onLeave }: Listeners): () => void {
  const forbidSpanStyles = allowSpanStyles();
  const terminal = new Terminal({
    fontFamily: getComputedStyle(host).getPropertyValue('--mono'),
    fontSize: 14,
    minimumContrastRatio: 4.5,
    scrollback: 5000,
    screenReaderMode: request.isForScreenReader,
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(host);
  fit.fit();
  const resizing = new ResizeObserver(() => fit.fit());
  resizing.observe(host);

  const socket = new WebSocket(urlOf(request));
  const early: string[] = [];
  const send = (input: WireExecInput): void => {
    if (socket.readyState === WebSocket.CONNECTING) early.push(JSON.stringify(input));
    else if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(input));
  };
  const sendSize = (): void => send({ tty_size: { height: terminal.rows, width: terminal.cols } });
  sendSize();
  terminal.onResize(sendSize);
  terminal.onBinary((bytes) => send({ stdin: { data: btoa(bytes) } }));
  terminal.onData((text) => {
    const bytes = new TextEncoder().encode(text);
    for (let at = 0; at < bytes.length; at += chunkBytes) {
      send({ stdin: { data: btoa(String.fromCharCode(...bytes.subarray(at, at + chunkBytes))) } });
    }
  });
  // A shell needs Tab and Escape, so Shift+Tab is the way out.
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.key !== 'Tab' || !event.shiftKey) return true;
    event.preventDefault();
    if (event.type === 'keydown') onLeave();
    return false;
  });

  let ending = 'The connection was lost.';
  socket.onopen = (): void => {
    socket.send(JSON.stringify({ version: 1, auth_token: token() }));
    for (const message of early.splice(0)) socket.send(message);
  };
  socket.onmessage = ({ data }): void => {
    const { stdout, stderr, exited, result, error }: WireExecOutput = JSON.parse(data);
    for (const output of [stdout, stderr]) {
      if (output) terminal.write(Uint8Array.from(atob(output.data), (byte) => byte.charCodeAt(0)));
    }
    if (exited) ending = `The command ended with exit code ${result?.exit_code ?? 0}.`;
    if (error) ending = error;
  };
  socket.onclose = (): void => onEnd(ending);
  terminal.focus();

  return () => {
    socket.onclose = null;
    socket.close();
    resizing.disconnect();
    terminal.dispose();
    forbidSpanStyles();
  };
}

function urlOf({ allocationId, task, command }: ExecRequest): string {
  const query = new URLSearchParams({ task, command: JSON.stringify(command), tty: 'true', ws_handshake: 'true' });
  return `${location.origin.replace(/^http/, 'ws')}/v1/client/allocation/${allocationId}/exec?${query}`;
}
