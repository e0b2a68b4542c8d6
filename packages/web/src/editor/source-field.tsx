import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Badge } from '../parts/badge.tsx';
import { CodeEditor } from './code-editor.ts';
import type { Problem } from './problems.ts';

interface Props {
  readonly text: string;
  readonly problems: readonly Problem[];
  onChange(text: string): void;
}

/** Problems are underlined in the text, and listed below it for those with no pointer to hover. */
export function SourceField(props: Props): VNode {
  const { text, problems } = props;
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<CodeEditor | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;
  useLayoutEffect(() => {
    if (!host.current) return undefined;
    const made = new CodeEditor(host.current, latest.current.text, (changed) => latest.current.onChange(changed));
    editor.current = made;
    return () => made.close();
  }, []);
  useLayoutEffect(() => editor.current?.setText(text), [text]);
  useLayoutEffect(() => editor.current?.mark(problems), [problems]);
  return (
    <>
      <div class="source-field" ref={host} />
      <ul class="problems" aria-label="Problems" aria-live="polite">
        {problems.map(({ severity, text: words, place }, at) => (
          <li key={at}>
            {severity === 'error' ? <Badge tone="bad">Error</Badge> : <Badge tone="warn">Notice</Badge>}{' '}
            {place?.part === 'source' && (
              <button type="button" class="problem-place" onClick={() => editor.current?.goTo(place)}>
                Line {place.line}, column {place.column}
              </button>
            )}
            {place?.part === 'variables' && `Variables, line ${place.line}, column ${place.column}:`} {words}
          </li>
        ))}
      </ul>
    </>
  );
}
