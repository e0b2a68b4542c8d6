import type { WireAllocation } from '@roost/shared/wire/allocation';
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Badge } from '../parts/index.ts';
import { useChoice, useTasks } from './choice.tsx';
import { keptKiB, useLog } from './follow-log.ts';
import { printable } from './log-text.ts';

export function Logs({ allocation }: { readonly allocation: WireAllocation }): VNode {
  const task = useChoice('Task', useTasks(allocation));
  const stream = useChoice('Stream', ['stdout', 'stderr']);
  const path = `/client/fs/logs/${allocation.ID}?${new URLSearchParams({ task: task.value, type: stream.value })}`;
  return (
    <div class="card stack">
      <div class="row">
        {task.field}
        {stream.field}
      </div>
      <LogView key={path} path={path} />
    </div>
  );
}

const tones = { connecting: 'busy', following: 'good', ended: 'idle', broken: 'warn' } as const;
const words = { connecting: 'Connecting', following: 'Following', ended: 'Ended', broken: 'Reconnecting' } as const;
const slackPx = 8;

function LogView({ path }: { readonly path: string }): VNode {
  const { text, state, reason } = useLog(path);
  const box = useRef<HTMLPreElement>(null);
  // The text stands still while the reader is further up, since dropping its start would move it under their eyes.
  const [held, hold] = useState<string>();
  const raw = held ?? text;
  const shown = useMemo(() => printable(raw), [raw]);
  useLayoutEffect(() => {
    if (held === undefined) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [shown, held]);
  const onScroll = (): void => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    hold(scrollHeight - scrollTop - clientHeight > slackPx ? raw : undefined);
  };
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll it */}
      <pre class="log" role="log" aria-live="off" aria-label="Log" tabIndex={0} ref={box} onScroll={onScroll}>
        {shown || (state === 'connecting' ? '' : <span class="muted">Nothing has been written here.</span>)}
      </pre>
      <div class="row log-status">
        <span role="status">
          {held === undefined ? <Badge tone={tones[state]}>{words[state]}</Badge> : <Badge tone="idle">Paused</Badge>}{' '}
          {reason}
        </span>
        {held !== undefined && (
          <button type="button" onClick={() => hold(undefined)}>
            Go to the end
          </button>
        )}
        <span class="muted">
          At most the last {keptKiB} KiB. For all of it: <code>roost alloc logs</code>
        </span>
      </div>
    </>
  );
}
