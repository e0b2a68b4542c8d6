import type { WireAllocation } from '@roost/shared/wire/allocation';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Empty } from '../parts/index.ts';
import { useChoice, useTasks } from './choice.tsx';
import type { ExecRequest } from './exec-session.ts';

/** Nothing runs until it is asked for, so that following a link starts no command. */
export function TerminalView({ allocation }: { readonly allocation: WireAllocation }): VNode {
  const [request, setRequest] = useState<ExecRequest>();
  const [ending, setEnding] = useState('');
  const isOpen = request !== undefined && ending === '';
  const task = useChoice('Task', useTasks(allocation), isOpen);
  const host = useRef<HTMLDivElement>(null);
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!request) return undefined;
    const onLeave = (): void => button.current?.focus();
    const starting = import('./exec-session.ts')
      .then(({ startSession }) => host.current && startSession(host.current, request, { onEnd: setEnding, onLeave }))
      .catch(() => setEnding('The terminal could not be loaded. Reload the page.'));
    return () => void starting.then((end) => end?.());
  }, [request]);

  if (!request && allocation.ClientStatus !== 'running') {
    return <Empty>A terminal needs a running task. Open one of this job's running allocations.</Empty>;
  }
  const toggle = (form: HTMLFormElement): void => {
    const fields = new FormData(form);
    const command = String(fields.get('command')).trim().split(/\s+/);
    const isForScreenReader = fields.has('reader');
    setEnding('');
    setRequest(isOpen ? undefined : { allocationId: allocation.ID, task: task.value, command, isForScreenReader });
  };
  return (
    <div class="card stack">
      <form
        class="row"
        onSubmit={(event) => {
          event.preventDefault();
          toggle(event.currentTarget);
        }}
      >
        {task.field}
        <label class="row">
          Shell
          <input
            name="command"
            defaultValue="/bin/sh"
            required
            pattern={'[^"\']*'}
            title="A program and its arguments, without quotes"
            autocapitalize="off"
            disabled={isOpen}
          />
        </label>
        <label class="row">
          <input name="reader" type="checkbox" disabled={isOpen} />
          For a screen reader
        </label>
        <button type="submit" class={isOpen ? undefined : 'primary'} ref={button}>
          {isOpen ? 'Disconnect' : 'Connect'}
        </button>
      </form>
      <div class="terminal-frame" hidden={!request}>
        <div ref={host} />
      </div>
      <p class="muted" role="status">
        {ending || (isOpen ? 'Shift+Tab leaves the terminal.' : 'Connect to open a shell inside the task.')}
      </p>
    </div>
  );
}
