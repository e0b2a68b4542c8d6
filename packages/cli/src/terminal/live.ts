import { type Line, type Piece, render, type Style, styled } from './output.ts';

/** The foot of stderr, redrawn in place. */
export interface LiveArea {
  draw(lines: readonly Line[]): void;
  /** Leaves the last frame on the screen. */
  close(): void;
}

export function canRedraw(): boolean {
  return process.stdout.isTTY && process.stderr.isTTY && process.env.TERM !== 'dumb';
}

export async function openLiveArea(): Promise<LiveArea> {
  const { createLogUpdate } = await import('log-update');
  // A serial console, or a terminal that nobody has sized, reports 0 by 0.
  process.stderr.columns ||= 80;
  process.stderr.rows ||= 24;
  const redraw = createLogUpdate(process.stderr, { showCursor: true });
  return {
    draw(lines): void {
      // Left to patch the last frame, log-update 7 misplaces lines when their number changes.
      redraw.clear();
      redraw(render(lines, process.stderr).trimEnd());
    },
    close: () => redraw.done(),
  };
}

const barWidth = 20;

export function progressBar(done: number, total: number, style: Style): Piece {
  const filled = Math.floor(barWidth * Math.min(1, done / Math.max(1, total)));
  return styled(style, '█'.repeat(filled).padEnd(barWidth, '░'));
}
