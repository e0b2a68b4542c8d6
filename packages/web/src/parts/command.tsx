import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';

/** A line for a shell, with a button that copies it. */
export function Command({ children }: { readonly children: string }): JSX.Element {
  const [label, setLabel] = useState('Copy');
  const line = useRef<HTMLElement>(null);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(children);
      setLabel('Copied');
    } catch {
      // The browser may withhold the clipboard.
      if (line.current) getSelection()?.selectAllChildren(line.current);
      setLabel('Selected');
    }
    setTimeout(() => setLabel('Copy'), 2000);
  };
  return (
    <div class="command">
      <code ref={line}>{children}</code>
      <button type="button" aria-live="polite" onClick={copy}>
        {label}
      </button>
    </div>
  );
}
